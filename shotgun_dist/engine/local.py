"""A private Ray instance: on loopback, behind a token, reporting to nobody, and gone when the job ends."""

import logging
import os
import secrets
import site
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name, this binds Ray to loopback on Linux too.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Under `uv run`, Ray would copy the current folder, corpus and all.
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
# Ray would end idle workers after a second, as between a long document's stages, and a new one takes several to load.
_KEEP_IDLE = {"RAY_idle_worker_killing_time_threshold_ms": "30000"}


@contextmanager
def local_ray(workers: int | None) -> Iterator[None]:
    with ExitStack() as stack:
        users_home = str(Path.home())
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="shotgun-dist-"))
        # Without this file in HOME, Ray asks the clouds' metadata addresses where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        token = secrets.token_hex(32)
        ray = stack.enter_context(_private_ray())
        stack.enter_context(_environment({**PRIVATE, "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}))
        stack.callback(ray.shutdown)
        # Workers get the user's HOME back, for credentials and caches. Any started ahead would not fit, and be wasted.
        inherited = {"HOME": home, "PYTHONUSERBASE": site.getuserbase(), "RAY_prestart_worker_first_driver": "0"}
        with _environment(inherited | _ONE_THREAD | _KEEP_IDLE):
            ray.init(
                "local",
                num_cpus=workers,
                num_gpus=0,
                include_dashboard=False,
                log_to_driver=False,
                logging_level=logging.ERROR,
                runtime_env={"env_vars": {"HOME": users_home}},
            )
        yield


@contextmanager
def _private_ray() -> Iterator[Any]:
    """Ray reads its environment only once, and the calling program may use another Ray before or after this job."""
    import ray
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    before = ray_constants.ENABLE_RAY_CLUSTER, ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV
    ray_constants.ENABLE_RAY_CLUSTER = ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    AuthenticationTokenLoader.instance().reset_cache()
    try:
        yield ray
    finally:
        AuthenticationTokenLoader.instance().reset_cache()
        ray_constants.ENABLE_RAY_CLUSTER, ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = before


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
