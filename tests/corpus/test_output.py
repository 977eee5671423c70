import re
from pathlib import Path

import pytest
from corpus.helpers import annotate, write

from shotgun_dist import ShotgunError


@pytest.mark.parametrize("table", ["_documents", "_errors"])
def test_a_damaged_part_is_remade_as_its_message_says(tmp_path, table):
    corpus, out = write(tmp_path / "a.jsonl", '{"text": "A dog barked."}\nno record'), tmp_path / "out"
    summary = annotate(corpus, out)
    (part,) = (out / table).glob("*0.parquet")
    write(part, "damage")
    (out / "_summary.json").unlink()
    with pytest.raises(ShotgunError, match="is damaged") as raised:
        annotate(corpus, out)
    named = re.search("Delete (.*), and", str(raised.value))[1]
    (part if named == "it" else Path(named)).unlink()
    assert annotate(corpus, out)["first_rejections"] == summary["first_rejections"] != []
    assert part.read_bytes().startswith(b"PAR1")
