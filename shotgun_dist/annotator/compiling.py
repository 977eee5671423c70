"""Says why the first run after installation is slow."""

import logging

from numba.core import event

log = logging.getLogger(__name__)


class _Notice(event.Listener):
    given = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.given and compiling.data["dispatcher"].py_func.__module__.startswith("shotgun_dist."):
            self.given = True
            log.warning("Compiling for this processor. That takes some seconds, and is kept for later runs.")

    def on_end(self, compiling: event.Event) -> None:
        pass


def announce_compiling() -> None:
    event.register("numba:compile", _Notice())
