"""Imported by each worker of a local Ray as it starts, before any task.

A worker inherits Ray's stand-in HOME, and needs the user's for credentials and caches. A runtime environment could
give it back too, but would start each worker's Python twice, and none before its first task.
"""

import os

from shotgun_dist.engine.local_driver import USERS_HOME

if USERS_HOME in os.environ:
    os.environ["HOME"] = os.environ[USERS_HOME]
    import shotgun_dist.engine.tasks  # noqa: F401  (while the driver is still starting)
