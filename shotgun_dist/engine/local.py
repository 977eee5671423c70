"""A private Ray instance: on loopback, behind a token, reporting to nobody, and gone when the job ends.

`ray.init` has no argument for any of that. Ray takes it from the environment, which it reads once in a process, and
it also takes over the process's signals. So Ray's driver is a child process (`local_driver.py`) with an environment
of its own, and the calling program stays as it was.
"""

import os
import secrets
import site
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from shotgun_dist.engine import local_driver
from shotgun_dist.engine.local_driver import END, ERROR, ITEM, UP, USERS_HOME, WANT
from shotgun_dist.errors import ShotgunError

PRIVATE = {
    # Despite its name, this binds Ray to loopback on Linux too. Given 127.0.0.1, Ray would look up another address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",  # Other users of the machine can reach loopback.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Under `uv run`, Ray would copy the current folder, corpus and all.
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}
_TUNING = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"),
    # Ray would end idle workers after a second, as between a long document's stages, and a new one is slow to load.
    "RAY_idle_worker_killing_time_threshold_ms": "30000",
    "RAY_preload_python_modules": "shotgun_dist.engine.local_worker",
    "RAY_worker_niceness": "0",  # Workers get the command's priority, not a lower one.
    "RAY_enable_metrics_collection": "0",  # Nothing reads these, or the tasks' events.
    "RAY_task_events_report_interval_ms": "0",
    "RAY_process_group_cleanup_enabled": "0",  # Workers stay in the driver's process group, which ends as one.
}
_OF_ANOTHER_CLUSTER = ("RAY_ADDRESS", "RAY_REDIS_ADDRESS", "RAY_JOB_CONFIG_JSON_ENV_VAR")
_STARTS = 3
_LONGEST_TEMP_BYTES = 34  # A socket's path has at most 103 bytes on macOS, and Ray adds up to 69.
_SHORT_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")

Item = TypeVar("Item")


class LocalRay:
    """The calling program's end of the pipes to the driver."""

    def __init__(self, start: Callable[[], subprocess.Popen], log: Path) -> None:
        self._start, self._log = start, log
        self._driver, self._starts = start(), 1
        self._is_up = self._is_stopped = False
        self._stopping = threading.Lock()  # One thread may stop Ray while another waits for it.

    def call(
        self, function: Callable[..., Iterable[Item]], *arguments: Any, feed: Iterable[Any] | None = None
    ) -> Iterator[Item]:
        """Yield from `function(*arguments)`, which runs in the driver once Ray is up. Finish one call before the next.

        `feed` becomes one more argument, whose items travel only as the function asks for them.
        """
        self._wait_until_up()
        items = iter(feed or ())
        self._send((function, arguments, feed is not None))
        while (reply := self._receive())[0] != END:
            kind, content = reply
            if kind == ERROR:
                raise content
            if kind == WANT:
                self._send(next(((ITEM, item) for item in items), (END, None)))
            else:
                yield content

    def stop(self) -> None:
        """Ray holds nothing worth an orderly end, which would take seconds."""
        with self._stopping:
            self._is_stopped = True
            self._kill()

    def close(self) -> None:
        self.stop()
        self._close_pipes()

    def _wait_until_up(self) -> None:
        """Ray allows its processes a fixed 15 s to start, which a busy machine or a cold network disk can miss."""
        while not self._is_up:
            try:
                self._is_up = self._receive()[0] == UP
            except ShotgunError:
                with self._stopping:
                    if self._is_stopped or self._starts == _STARTS:
                        raise
                    self._kill()
                    self._close_pipes()
                    self._driver, self._starts = self._start(), self._starts + 1

    def _kill(self) -> None:
        if self._driver.returncode is None:
            local_driver.kill_group(self._driver.pid)
            self._driver.wait()

    def _close_pipes(self) -> None:
        for pipe in filter(None, (self._driver.stdin, self._driver.stdout)):
            with suppress(BrokenPipeError):  # Closing flushes whatever a dead driver did not take.
                pipe.close()

    def _send(self, message: Any) -> None:
        with suppress(BrokenPipeError):  # The missing reply tells why.
            local_driver.send(self._driver.stdin, message)

    def _receive(self) -> tuple[str, Any]:
        try:
            return local_driver.unpack(local_driver.receive(self._driver.stdout))
        except EOFError:
            cause = self._log.read_text(errors="replace").strip().rpartition("\n")[2].rstrip(".") or "it was killed"
            raise ShotgunError(f"the job's Ray stopped ({cause}). Try again, or use --workers 1.") from None


@contextmanager
def local_ray(workers: int) -> Iterator[LocalRay]:
    """Returns at once, while Ray starts."""
    with ExitStack() as stack:
        home = _temporary_folder(stack)
        # Ray asks the clouds' metadata addresses where it runs, even with statistics off, unless HOME has this file.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        environment = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_CLUSTER}
        environment |= PRIVATE | _TUNING
        environment |= {
            "HOME": str(home),
            USERS_HOME: str(Path.home()),
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": _short_temp_path(stack),
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        command = [sys.executable, "-P", local_driver.__file__, str(workers)]
        log = home / "driver.log"

        def start() -> subprocess.Popen:
            with log.open("wb") as errors:
                pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
                return subprocess.Popen(command, env=environment, process_group=0, **pipes)

        ray = LocalRay(start, log)
        stack.callback(ray.close)
        yield ray


def _temporary_folder(stack: ExitStack, parent: str | None = None) -> Path:
    folder = tempfile.TemporaryDirectory(prefix="shotgun-dist-", dir=parent, ignore_cleanup_errors=True)
    return Path(stack.enter_context(folder))


def _short_temp_path(stack: ExitStack) -> str:
    """Ray keeps its sockets with its logs. If their paths would be too long, it gets there through a link."""
    folder = Path(os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()).absolute()
    if len(os.fsencode(folder)) <= _LONGEST_TEMP_BYTES or sys.platform == "win32":
        return str(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for parent in _SHORT_FOLDERS:
        with suppress(OSError):
            (link := _temporary_folder(stack, parent) / "t").symlink_to(folder)
            return str(link)
    raise ShotgunError(f"{folder} is too long a path for Ray's sockets. Set RAY_TMPDIR to a short one.")
