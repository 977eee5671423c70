import random

import pytest

from shotgun_dist import ShotgunError
from shotgun_dist.evaluation.gold import GoldWord
from shotgun_dist.lexicon import ADJ, NOUN, VERB, load_lexicon
from shotgun_dist.text import Reader
from shotgun_dist.training import corpora
from shotgun_dist.training.annotation import WORD
from shotgun_dist.training.context.swaps import swap_annotated, swap_plain
from shotgun_dist.training.glosses import tagged_glosses
from shotgun_dist.training.inflections import inflect
from shotgun_dist.training.semcor import read_semcor
from shotgun_dist.training.splits import share_of, split_corpus

LEXICON = load_lexicon()


@pytest.mark.parametrize(
    ("lemma", "pos", "expected"),
    [
        ("hop", VERB, {"hop", "hops", "hopped", "hopping"}),
        ("be", VERB, {"be", "am", "are", "is", "was", "were", "been", "being"}),
        ("give up", VERB, {"give up", "gives up", "gave up", "given up", "giving up"}),
        ("city", NOUN, {"city", "cities"}),
        ("point of view", NOUN, {"point of view", "points of view", "point of views"}),
        ("nice", ADJ, {"nice", "nicer", "nicest"}),
    ],
)
def test_inflections(nltk_data, lemma, pos, expected):
    assert {form.spelling for form in inflect(lemma, pos) if form.usual} == expected


def test_semcor_has_the_unified_frameworks_annotations_and_holds_out_whole_documents(nltk_data):
    semcor = read_semcor(LEXICON)
    assert sum(bool(word.keys) for document in semcor for word in document.words) == 226_036
    dense, sparse, held_out = ({document.id for document in part} for part in split_corpus(semcor))
    assert (len(dense), len(sparse), len(held_out), len(dense | sparse | held_out)) == (177, 166, 9, 352)


def test_tagged_glosses(wsd_data):
    glosses = {gloss.id: gloss for gloss in tagged_glosses(LEXICON, [wsd_data / "wngt-partial" / "verb.xml.gz"])}
    keys = {word.text: word.keys for word in glosses["00002325-v"].words}
    assert (keys["taking up"], keys["the"]) == (("take_up%2:35:04::",), ())


@pytest.mark.parametrize("data", [b"One\ntwo.\n\nThree.\n", b"\xef\xbb\xbfOne\r\ntwo.\r\n \r\n\r\nThree."])
def test_plain_text_is_read_as_paragraphs(tmp_path, data):
    (tmp_path / "text").write_bytes(data)
    assert corpora.plain_text(tmp_path / "text") == ["One\ntwo.", "Three."]


@pytest.mark.parametrize(("data", "cause"), [("Café".encode("utf-16"), "is not UTF-8"), (b"\n", "is empty")])
def test_what_is_not_plain_text_is_refused(tmp_path, data, cause):
    (tmp_path / "text").write_bytes(data)
    with pytest.raises(ShotgunError, match=cause):
        corpora.plain_text(tmp_path / "text")


def conllu_of(*words):
    """A sentence, from words such as dog/NOUN."""
    fields = (word.split("/") for word in words)
    return "".join(f"{at}\t{form}\t_\t{tag}" + "\t_" * 6 + "\n" for at, (form, tag) in enumerate(fields, 1)) + "\n"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_treebank_marks_names_and_capitalised_words(tmp_path, encoding, newline):
    first, second = conllu_of("Police/NOUN", "met/VERB", "Ann/PROPN", "Lee/PROPN"), conllu_of("It/PRON")
    blanks = "\t_" * 8
    text = f"# newdoc id = a\n1-2\tPolicemet{blanks}\n{first}# newdoc\n{second}"
    (tmp_path / "bank").write_text(text, encoding, newline=newline)
    documents = corpora.treebank_capitals(tmp_path / "bank")
    assert [[(word.text, word.tag) for word in document.words] for document in documents] == [
        [("Police", WORD), ("met", None), ("Ann Lee", "NNP")],
        [("It", None)],
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Plain text.\n", "cannot read"),
        ("Police\tNOUN\n", "cannot read"),
        ("1\tPolice\n", "sentence 1: a word lacks its FORM or UPOS"),
        (conllu_of("Ann/PROPN") + conllu_of("/NOUN"), "sentence 2: a word lacks"),
        (conllu_of("Ann/NNP", "ran/VBD"), "marks no name"),
        ("", "marks no name"),
    ],
)
def test_what_is_not_a_tagged_treebank_is_refused(tmp_path, text, cause):
    (tmp_path / "bank").write_text(text)
    with pytest.raises(ShotgunError, match=cause):
        corpora.treebank_capitals(tmp_path / "bank")


@pytest.mark.parametrize(("share", "kept"), [(1, list(range(9))), (0.25, [0, 4, 8]), (0.001, [0])])
def test_a_share_is_spread_evenly_and_is_never_empty(share, kept):
    assert share_of(range(9), share) == kept


def test_swaps_keep_the_ending_the_article_and_the_rest_of_the_text(nltk_data):
    swapped = swap_plain(
        Reader.load(LEXICON), ["😀 It is a mistake.", "", "Who purchased it?"] * 40, 1, random.Random(0)
    )
    assert {"😀 It is an error.", "😀 It is a fault.", "", "Who bought it?"} <= set(swapped)
    assert all(text.startswith("😀 It is a") for text in swapped[::3])
    assert all(text.startswith("Who ") and text.endswith(" it?") for text in swapped[2::3])


def test_a_swapped_word_is_annotated_with_its_own_sense(nltk_data):
    sentence = [GoldWord("a"), GoldWord("mistake", keys=("mistake%1:04:00::",))]
    rng = random.Random(0)
    swapped = [swap_annotated(LEXICON, sentence, 1, rng) for _ in range(40)]
    assert ("an", "error", ("error%1:04:02::",)) in {(first.text, word.text, word.keys) for first, word in swapped}
