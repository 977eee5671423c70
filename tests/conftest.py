import os
import secrets
import signal
import subprocess
import sys
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest
from corpus.helpers import SABOTAGE, free_port, is_listening, wait_until

# Set before Ray, ONNX Runtime or an S3 client is imported, so that no test reaches beyond this machine.
os.environ.update(
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_USAGE_STATS_REPORT_URL="disabled",
    RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
    AWS_EC2_METADATA_DISABLED="true",
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
)
os.environ.pop("RAY_ADDRESS", None)
# A shell starts a background command with SIGINT ignored, and the jobs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def wsd_data():
    if "WSD_DATA" not in os.environ:
        pytest.skip("WSD_DATA does not name a folder with the public evaluation sets")
    return Path(os.environ["WSD_DATA"])


@pytest.fixture(scope="session")
def nltk_data():
    if "NLTK_DATA" not in os.environ:
        pytest.skip("NLTK_DATA does not name a folder with NLTK's corpora")
    return Path(os.environ["NLTK_DATA"])


@pytest.fixture(scope="session")
def mini(tmp_path_factory):
    """The miniature wordnet, as a lexicon."""
    import miniature

    return miniature.build(tmp_path_factory.mktemp("miniature"))


def own_port():
    """By default all agents on a machine want one port, and a job can reach another cluster's."""
    return {"dashboard_agent_listen_port": free_port()}


@pytest.fixture(scope="module")
def ray_cluster(tmp_path_factory):
    """A head without CPUs and two nodes with one each, joined by this process for the length of a module."""
    import ray
    from ray.cluster_utils import Cluster

    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # Or Ray asks the clouds' metadata addresses.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        patch.setenv("PYTHONPATH", str(SABOTAGE), prepend=os.pathsep)
        patch.setenv("RAY_health_check_period_ms", "1000")
        patch.setenv("RAY_idle_worker_killing_time_threshold_ms", "60000")
        cluster = Cluster()
        try:
            cluster.add_node(num_cpus=0, include_dashboard=True, dashboard_port=free_port(), **own_port())
            for _ in range(2):
                cluster.add_node(num_cpus=1, **own_port())
            ray.init(cluster.address, log_to_driver=False)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()


@pytest.fixture(scope="session")
def s3_server():
    """The port of a real S3 server on loopback."""
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: is_listening(port), server)
            yield port
        finally:
            server.kill()


@pytest.fixture
def bucket(s3_server):
    """An empty bucket: its name, the storage options that reach it, and a client."""
    import s3fs

    options = {"endpoint_url": f"http://127.0.0.1:{s3_server}", "key": "AKIATESTKEY", "secret": "hidden-s3cret"}
    fs, name = s3fs.S3FileSystem(**options, use_listings_cache=False), f"test-{uuid.uuid4().hex}"
    fs.mkdir(name)
    return SimpleNamespace(name=name, url=f"s3://{name}", options=options, fs=fs)
