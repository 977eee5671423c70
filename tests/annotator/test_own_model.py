"""An annotator keeps the model that it loaded."""

import pickle
import shutil

import pytest
from releases.helpers import RELEASE

from shotgun_dist import Annotator, ShotgunError
from shotgun_dist.annotator import Pipeline
from shotgun_dist.stored import PACKAGED

TEXT = "The bank lends money to firms."


@pytest.fixture(params=[RELEASE / "ims", PACKAGED / "context"], ids=["ims", "context"])
def model(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "model")


def test_writing_over_the_folder_changes_only_new_annotators(model):
    untouched = Annotator(model=shutil.copytree(model, model.with_name("copy")))
    annotator = Annotator(model=model)
    annotator.warm_up()
    for file in model.iterdir():
        file.write_bytes(bytes(file.stat().st_size))
    assert annotator.annotate(TEXT) == untouched.annotate(TEXT)
    assert annotator.pipeline.describe() == untouched.pipeline.describe()
    with pytest.raises(ShotgunError, match="holds no readable"):
        Annotator(model=model)


def test_a_new_annotator_sees_any_changed_file(tmp_path):
    model = shutil.copytree(RELEASE / "ims", tmp_path / "model")
    assert Annotator(model=model).pipeline is Annotator(model=model).pipeline
    (model / "layer-2-senses.arrow").write_bytes(b"")
    with pytest.raises(ShotgunError, match="layer-2-senses"):
        Annotator(model=model).warm_up()


def test_a_folder_written_while_it_is_read_is_refused(tmp_path, monkeypatch):
    model, load = shutil.copytree(RELEASE / "ims", tmp_path / "model"), Pipeline.load

    def load_and_write(*arguments):
        pipeline = load(*arguments)
        (model / "layer-1-senses.arrow").write_bytes(b"")
        return pipeline

    monkeypatch.setattr(Pipeline, "load", load_and_write)
    with pytest.raises(ShotgunError, match="changed while it was being read"):
        Annotator(model=model).warm_up()


def test_relative_paths_outlive_a_change_of_folder(tmp_path, monkeypatch):
    shutil.copytree(RELEASE / "ims", tmp_path / "model")
    (tmp_path / "vectors.txt").write_text("money 1 0\ndeposits 1 0\nslope 0 1\n")
    monkeypatch.chdir(tmp_path)
    annotators = [Annotator(model="model"), Annotator("shotgun1-embeddings", vectors="vectors.txt")]
    monkeypatch.chdir(tmp_path / "model")
    for annotator in annotators + pickle.loads(pickle.dumps(annotators)):
        assert annotator.annotate(TEXT)["lemma"].to_pylist() == ["bank", "lend", "money", "firm"]
