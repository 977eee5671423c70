import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent


def test_the_wheel_is_small_and_runs_alone_from_another_folder(tmp_path):
    [wheel] = map(Path, WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"]))
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert max(member.file_size for member in archive.infolist()) <= 45e6
        assert any(name.endswith("licenses/NOTICE") for name in archive.namelist())
        [entry_points] = [name for name in archive.namelist() if name.endswith("entry_points.txt")]
        assert b"[spacy_factories]\nshotgun_dist = " in archive.read(entry_points)
    assert wheel.stat().st_size <= 80e6

    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site"), "HOME": str(tmp_path), "NLTK_DATA": ""}
    command = [sys.executable, "-m", "shotgun_dist", "explain", "--json", "The bank lends money."]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)[0]["sense_key"] == "bank%1:14:00::"
    assert done.stderr.count("Compiling for this processor") == 1  # which also shows that this copy ran
