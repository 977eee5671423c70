"""On the PYTHONPATH of test workers. A text with CRASH in it kills its process, and one with STALL=FILE writes the
process's id to FILE and waits for FILE to go. The real annotator then does the work."""

import os
import re
import signal
import sys
import time
from importlib.machinery import PathFinder
from pathlib import Path


def make_trouble(texts):
    for text in texts:
        if "CRASH" in text:
            os.kill(os.getpid(), signal.SIGKILL)
        if (stall := re.search(r"STALL=(\S+)", text)) and (gate := Path(stall[1])).exists():
            gate.write_text(str(os.getpid()))
            while gate.exists():
                time.sleep(0.05)


def troubled(method):
    def run(self, texts, *others, **options):
        make_trouble(texts)
        return method(self, texts, *others, **options)

    return run


class AfterImport:
    """Ray's own processes start with this file too, and must not pay for importing the annotator."""

    def find_spec(self, name, path, target=None):
        if name != "shotgun_dist.annotator":
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_patch(module):
            load(module)
            module.Pipeline.read = troubled(module.Pipeline.read)

        spec.loader.exec_module = load_and_patch
        return spec


sys.meta_path.insert(0, AfterImport())
