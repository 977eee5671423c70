"""Files that release 0.1.0 wrote, kept as it wrote them.

    annotate /tmp/news -o finished --method fast --top-k 2 --keep-columns year --shard-words 60
    annotate /tmp/news -o unfinished --method first-sense --shard-words 60      (interrupted after one shard)
    train ims -o ims --corpus ... --semantic pr,ssyn --layers 2                 (four sentences with "bank")
    train ims -o ims-embeddings --corpus ... --context embeddings --vectors ... (seven vectors of two numbers)

`corpus` is what /tmp/news held.
"""

import json
import shutil
from pathlib import Path

RELEASE = Path(__file__).parent / "0.1.0"


def old_job(folder, name):
    """A copy of the job `finished` or `unfinished`. Its input is no longer where it was."""
    return shutil.copytree(RELEASE / name, folder / name)


def restore_input(job):
    """Copy the corpus beside the job, and make the job's plan name that copy, with its new times."""
    corpus, plan_file = shutil.copytree(RELEASE / "corpus", job.with_name("news")), job / "_shotgun/plan-00000.json"
    plan = json.loads(plan_file.read_text())
    for entry in plan["files"]:
        file = corpus / Path(entry[0]).name
        entry[0], entry[2] = str(file), str(file.stat().st_mtime)
    plan_file.write_text(json.dumps(plan))
    return corpus
