import pytest
from corpus.helpers import make_texts
from explore.helpers import make_job, rewrite


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """With confidences, several parts, and row groups that end within documents. Tests must not change it."""
    texts = [*make_texts(60), "", "The mice saw the rate. She bought a saw.", "!!!"]
    out = make_job(tmp_path_factory.mktemp("job"), texts, method="fast", shard_words=400)
    rewrite(out, lambda row: None, group_rows=37)
    return out


@pytest.fixture
def no_definitions(monkeypatch):
    monkeypatch.setattr("shotgun_dist.lexicon.meanings.find_wordnet", lambda: None)
