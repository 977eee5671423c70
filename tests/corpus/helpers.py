"""Small corpora, and ways to run and inspect jobs."""

import json
import os
import random
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

SABOTAGE = Path(__file__).parents[1] / "engine" / "sabotage"
SENTENCES = (
    "The bank raised its interest rates last spring.",
    "Children played on the bank of the river.",
    "A crane lifted the steel beam, and the crew cheered.",
    "She plants roses behind the old power plant.",
    "The café serves “light” meals at noon.",
    "Our coach missed the train to the match.",
)


def make_texts(count, sentences=3, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.choices(SENTENCES, k=sentences)) for _ in range(count)]


def json_lines(texts, prefix="d"):
    records = ({"id": f"{prefix}{number}", "text": text} for number, text in enumerate(texts))
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def annotate(inputs, output, **options):
    from shotgun_dist import annotate_corpus

    return annotate_corpus(inputs, output, **{"method": "first-sense", "workers": 1, **options})


def rows(folder, filesystem=None):
    """A table of the output as users read it, in an order that does not depend on the shards."""
    import pyarrow.parquet as pq

    table = pq.read_table(str(folder), filesystem=filesystem)
    order = [name for name in ("source", "position", "start_char") if name in table.column_names]
    return table.sort_by([(name, "ascending") for name in order]).to_pylist()


@contextmanager
def start(*arguments, env=None, **options):
    """`shotgun-dist annotate` in a process of its own, in which documents can ask for trouble."""
    command = [sys.executable, "-m", "shotgun_dist", "annotate", "--method", "first-sense", *map(str, arguments)]
    env = {**(env or os.environ), "PYTHONPATH": os.pathsep.join([str(SABOTAGE), str(SABOTAGE.parents[2])])}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=env, text=True, start_new_session=True, **streams, **options) as job:
        try:
            yield job
        finally:
            job.kill()


class Gate:
    """A document that holds up whichever process annotates it, until the gate is opened."""

    def __init__(self, folder):
        self._file = write(folder / "gate", "")
        self.text = f"The gate is shut. STALL={self._file} The gate is open."

    def wait(self, process=None):
        """The id of the process that is held up."""
        return int(wait_until(self._file.read_text, process))

    def open(self):
        self._file.unlink()


def wait_until(condition, process=None):
    deadline = time.monotonic() + 240
    while not (value := condition()):
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
