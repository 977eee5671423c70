import pytest

from shotgun_dist.lexicon import ADJ, NOUN, VERB
from shotgun_dist.training import corpora
from shotgun_dist.training.inflections import inflect
from shotgun_dist.training.splits import split_corpus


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
    semcor = corpora.semcor()
    assert sum(bool(word.keys) for document in semcor for word in document.words) == 226_036
    dense, sparse, held_out = ({document.id for document in part} for part in split_corpus(semcor))
    assert (len(dense), len(sparse), len(held_out), len(dense | sparse | held_out)) == (177, 166, 9, 352)


def test_tagged_glosses(wsd_data):
    glosses = {gloss.id: gloss for gloss in corpora.tagged_glosses([wsd_data / "wngt-partial" / "verb.xml.gz"])}
    keys = {word.text: word.keys for word in glosses["00002325-v"].words}
    assert (keys["taking up"], keys["the"]) == (("take_up%2:35:04::",), ())
