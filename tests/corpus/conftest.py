import pytest
from corpus.helpers import write
from corpus.reading import read_path


@pytest.fixture
def read(tmp_path):
    """The records of a file with this name and content."""
    return lambda name, data, **options: read_path(write(tmp_path / name, data), **options)
