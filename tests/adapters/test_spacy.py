import pickle
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from shotgun_dist import Annotator, UsageError

TEXTS = [
    "The bank raised its interest\n rates.",
    "",
    "  🙂 It's a well-known dog, and she turned the light off.",
    "Правительство объявило о новой реформе.",
    "Cats/dogs can't bark.",
]


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("shotgun_dist", config={"method": "fast"})
    return nlp


def senses(docs):
    return [[token._.sense for token in doc] for doc in docs]


def test_each_token_has_the_sense_of_the_row_that_overlaps_it(nlp):
    found = []
    for text, doc in zip(TEXTS, nlp.pipe(TEXTS, batch_size=3), strict=True):
        rows = Annotator("fast").annotate(text).to_pylist()
        assert [span.label_ for span in doc.spans["senses"]] == [row["sense_key"] for row in rows]
        for token in doc:
            own = [row for row in rows if row["start_char"] < token.idx + len(token) and row["end_char"] > token.idx]
            if own and not token.is_space:
                assert (token._.sense.key, token._.sense.probability) == (own[0]["sense_key"], own[0]["confidence"])
                found.append((token.text, token._.sense.lemma))
            else:
                assert token._.sense is None
    assert {("interest", "interest_rate"), ("rates", "interest_rate"), ("'s", "be"), ("dog", "dog")} <= set(found)


def test_a_batch_is_one_call(nlp, monkeypatch):
    annotator, sizes = nlp.get_pipe("shotgun_dist").annotator, []
    annotate = annotator.annotate_documents
    monkeypatch.setattr(annotator, "annotate_documents", lambda texts: sizes.append(len(texts)) or annotate(texts))
    list(nlp.pipe(TEXTS, batch_size=3))
    assert sizes == [3, 2]


def test_a_method_without_chances():
    nlp = spacy.blank("en")
    nlp.add_pipe("shotgun_dist", config={"method": "first-sense", "options": {"check_language": False}})
    sense = nlp("The bank")[1]._.sense
    assert (sense.key, sense.probability) == ("bank%1:17:01::", None)
    with pytest.raises(UsageError, match="no option colour"):
        spacy.blank("en").add_pipe("shotgun_dist", config={"options": {"colour": 1}})


def test_an_own_sense_is_given_and_stored(tmp_path):
    (tmp_path / "rules.csv").write_text("text,sense\n[[pull request]],my:PR\n")
    nlp = spacy.blank("en")
    nlp.add_pipe("shotgun_dist", config={"method": "fast", "examples": str(tmp_path / "rules.csv")})
    [doc] = DocBin().from_bytes(DocBin(docs=[nlp("Two pull requests")]).to_bytes()).get_docs(spacy.blank("en").vocab)
    assert [(token._.sense.key, token._.sense.synset) for token in doc[1:]] == [("my:PR", None)] * 2


def test_senses_survive_storing_and_merging(nlp, tmp_path):
    docs = list(map(nlp, TEXTS))
    expected = senses(docs)
    nlp.to_disk(tmp_path)
    assert senses(spacy.load(tmp_path).pipe(TEXTS)) == expected
    assert senses(pickle.loads(pickle.dumps(nlp)).pipe(TEXTS)) == expected
    assert senses(pickle.loads(pickle.dumps(docs))) == expected
    assert Doc.from_docs([docs[2], docs[0]])[-2]._.sense.lemma == "interest_rate"
    with docs[0].retokenize() as retokenizer:
        retokenizer.merge(docs[0][:2])
    assert senses(docs)[0] == expected[0][1:]


def test_a_program_that_never_imports_us_reads_a_docbin_and_uses_two_processes(nlp, tmp_path):
    DocBin(docs=nlp.pipe(TEXTS)).to_disk(tmp_path / "docs.spacy")
    (tmp_path / "program.py").write_text(
        """
import sys, spacy
if __name__ == "__main__":
    nlp = spacy.blank("en")
    assert "numba" not in sys.modules
    stored = list(spacy.tokens.DocBin().from_disk("docs.spacy").get_docs(nlp.vocab))
    before = [[token._.sense for token in doc] for doc in stored]
    nlp.add_pipe("shotgun_dist", config={"method": "fast"})
    docs = nlp.pipe([doc.text for doc in stored], n_process=2, batch_size=2)
    assert [[token._.sense for token in doc] for doc in docs] == before
    print(before[0][1].key)
"""
    )
    done = subprocess.run([sys.executable, "program.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "bank%1:14:00::\n", done.stderr
