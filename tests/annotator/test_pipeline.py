"""The pipeline's own logic, on the miniature wordnet where no text model is needed."""

import re

import numpy as np
import pytest
from miniature import MONEY_BANK, RIVER_BANK, SYNSETS, build, pipeline_on, tagged

from shotgun_dist.annotator import Choices, Pipeline, load_pipeline
from shotgun_dist.annotator.tables import annotation_table
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.methods.first_sense import FirstSense
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.settings import Settings
from shotgun_dist.text import Reader, Segmentation

FIRST_SENSE = Settings("first-sense")


def keys(pipeline, sentence):
    return pipeline.annotate_tagged([tagged(sentence)])["sense_key"].to_pylist()


@pytest.mark.parametrize("method", ["shotgun1-lesk", "shotgun1-embeddings", "shotgun2"])
def test_the_papers_methods_run_on_any_wordnet(mini, method):
    pipeline = pipeline_on(mini, Settings(method, keep_rule="best", votes=1))
    assert keys(pipeline, "the bank/n has money/n") == [MONEY_BANK, "money%1:00:01::"]
    assert keys(pipeline, "the bank/n of the river/n and a zebra/n") == [RIVER_BANK, "river%1:00:01::"]


def test_two_lexicons_serve_side_by_side(mini, tmp_path):
    wider = build(tmp_path, {"zebra.n": ("zebra", "a striped horse", {}), **SYNSETS})
    pipelines = [pipeline_on(lexicon, FIRST_SENSE) for lexicon in (mini, wider, load_lexicon())]
    assert [keys(pipeline, "zebra/n bank/n") for pipeline in pipelines] == [
        [RIVER_BANK],
        ["zebra%1:00:01::", RIVER_BANK],
        ["zebra%1:05:00::", "bank%1:17:01::"],
    ]
    assert len({pipeline.describe()["digests"]["lexicon"] for pipeline in pipelines}) == 3


@pytest.mark.parametrize("top_k", [1, 2, 3, 4, 9])
def test_the_chosen_sense_is_among_the_alternatives_however_unlikely(mini, top_k):
    """Four words have the same four candidates, and each takes another."""
    words, _ = pipeline_on(mini, FIRST_SENSE).reader.read_tagged([tagged("bank/n " * 4)])
    chances = np.tile(np.array([0.2, 0.4, 0.1, 0.3], np.float32), 4)
    candidates = Candidates(np.arange(5) * 4, np.tile(np.arange(4), 4), np.log(chances), chances)
    table = annotation_table(Choices(words, candidates, np.arange(4) * 5), top_k)
    likeliest = mini.sense_keys.take([1, 3, 0, 2]).tolist()[:top_k]
    for row in table.to_pylist():
        expected = likeliest if row["sense_key"] in likeliest else [*likeliest[:-1], row["sense_key"]]
        assert [other["sense_key"] for other in row["alternatives"]] == expected
        assert {"sense_key": row["sense_key"], "probability": row["confidence"]} in row["alternatives"]


class AllButBanks(FirstSense):
    def choose_words(self, words, candidates):
        kept = np.flatnonzero(self.lexicon.lemmas.take(words.entry).to_numpy(False) != "bank")
        return words.take(kept), candidates.take(kept)


def test_only_the_words_that_a_method_chooses_get_rows():
    lexicon = load_lexicon()
    pipeline = Pipeline(FIRST_SENSE, Reader.load(lexicon), AllButBanks(FIRST_SENSE, lexicon))
    texts = ["The bank.", "The bank has money in the bank."]
    whole = pipeline.annotate_documents(texts)
    assert whole.annotations.select(["document", "text"]).to_pydict() == {"document": [1, 1], "text": ["has", "money"]}
    assert whole.documents["status"].to_pylist() == ["no_content_words", "annotated"]
    assert len(pipeline.annotate_texts(texts[:1])) == 0
    assert pipeline.annotate_tagged([tagged("a bank/n of money/n")])["token"].to_pylist() == [3]

    proposed = pipeline.read(texts)
    words, space = pipeline.relate(proposed, [pipeline.weigh(proposed, part, 9) for part in range(9)])
    assert pipeline.decide(words, space, [None]) == whole


def test_a_documents_own_tokens_stay_with_it_across_batches():
    text = "Dogs bark loudly cats purr"
    starts, ends = np.array([match.span() for match in re.finditer(r"\w+", text)]).T
    own = Segmentation(starts, ends, np.array([0, text.index("cats")]))
    texts = [" " * 400_000, text, text]
    rows = load_pipeline(FIRST_SENSE).annotate_documents(texts, [None, own, None]).annotations.to_pylist()
    spans = [(row["sentence"], row["sentence_start"], row["sentence_end"]) for row in rows if row["text"] == "cats"]
    assert spans == [(1, 17, 26), (0, 0, 26)]
