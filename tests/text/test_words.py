"""Which words get a sense, and under which lemma. Each list stands for one kind of fault."""

import json
import re

import pytest

from shotgun_dist import Annotator

annotator = Annotator("first-sense")


def lemma_of(word, text, rows):
    """That of the row which is just this word; None if no row touches it, as it first stands in the text."""
    start, end = re.search(rf"(?<!\w){re.escape(word)}(?!\w)|{re.escape(word)}(?=n't)", text).span()
    touching = [row for row in rows if row["start_char"] < end and start < row["end_char"]]
    return " ".join(row["lemma"] if row["text"] == word else f"within {row['text']}" for row in touching) or None


MULTIWORDS = [
    ("The high schools raised their credit card fees.", {"high schools": "high_school", "credit card": "credit_card"}),
    ("Both attorneys general were present.", {"attorneys general": "attorney_general"}),
    ("She took part in the race.", {"took part": "take_part"}),
    ("The plane is taking off now.", {"taking off": "take_off"}),
    ("A well-known, long-term plan.", {"well-known": "well-known", "long-term": "long-term"}),
    ("My brothers-in-law came.", {"brothers-in-law": "brother-in-law"}),
    ("It is a non-profit group.", {"non-profit": "nonprofit"}),
    ("The govern-\nment fell.", {"govern-\nment": "government"}),
    ("They sell real\r\n  estate.", {"real\r\n  estate": "real_estate"}),
]
SPLIT_VERBS = [
    ("He turned the lights off.", {"turned": "turn_off", "off": None}),
    ("Please pick it up before noon.", {"pick": "pick_up", "up": None}),
    ("They gave their old books away.", {"gave": "give_away"}),
    ("She put the book on the table.", {"put": "put"}),
    ("We carried the boxes up the stairs.", {"carried": "carry"}),
]
LEMMAS = [
    (
        "The glass and the news of the species pleased the actress.",
        {"glass": "glass", "news": "news", "species": "species"},
    ),
    ("The children's feet hurt.", {"children": "child", "feet": "foot"}),
    ("We waited for three days.", {"days": "day"}),
    ("I saw them leave.", {"saw": "see"}),
    ("He bought a saw.", {"saw": "saw"}),
    ("They found it and left.", {"found": "find", "left": "leave"}),
    ("She hoped that he stopped.", {"hoped": "hope", "stopped": "stop"}),
    ("The bed needs seed.", {"bed": "bed", "seed": "seed"}),
    ("A naïve résumé came ﬁrst.", {"naïve": "naive", "résumé": "resume", "ﬁrst": "first"}),
]
FUNCTION_WORDS = [
    ("As it was, he or I threw a ball at it in there.", dict.fromkeys(["As", "it", "he", "or", "I", "a", "at", "in"])),
    ("We will see who may come, and who might not.", dict.fromkeys(["will", "who", "may", "might"])),
    ("Not now: it is not late, and we can't stop.", {"Not": "not", "not": "not", "ca": None}),
    ("He signed his will in May.", {"will": "will", "May": "may"}),
    ("The US exports wheat.", {"US": "us"}),
    ("An anti-missile system.", {"anti": None}),
]
FUNCTION_WORDS += [
    ("In terms of cost, it won on behalf of the town.", {"terms": None, "behalf": None, "cost": "cost"}),
    ("We agreed on the terms of the sale.", {"terms": "term"}),
    ("She's a doctor, and he's leaving the doctor's house.", {"doctor": "doctor", "leaving": "leave"}),
]
AUXILIARIES = [
    ("She has never been told.", {"has": None, "been": None, "told": "tell"}),
    ("They were running and didn't stop.", {"were": None, "did": None, "stop": "stop"}),
    ("Did the old man see it? Have they all gone?", {"Did": None, "Have": None, "see": "see"}),
    ("We have to leave, and she is going to stay.", {"have": None, "is": None, "going": None, "stay": "stay"}),
    ("She has a car, and it is red.", {"has": "have", "is": "be"}),
]
NAMES = [
    ("We saw Ed and Al at GE, with Victoria Moss.", dict.fromkeys(["Ed", "Al", "GE", "Victoria", "Moss"])),
    ("The FBI and the UK spoke on tv rn", {"FBI": "fbi", "UK": "uk", "tv": "tv", "rn": None}),
    ("She met the British Ambassador in Paris.", {"British": "british", "Paris": "paris"}),
    ("We asked Mr. Cook and Mrs. Hill about Shell.", dict.fromkeys(["Cook", "Hill", "Shell", "Mr.", "Mrs."])),
    ("She works for Oracle with Tom Carpenter.", dict.fromkeys(["Oracle", "Tom", "Carpenter"])),
    (
        "On Friday the Government flew to New York.",
        {"Friday": "friday", "Government": "government", "New York": "new_york"},
    ),
]
HEADLINES = [
    ("STOCKS FALL AS OIL PRICES RISE", {"STOCKS": "stock", "FALL": "fall", "AS": None, "RISE": "rise"}),
    ("Storm Destroys Homes Near the Coast", {"Storm": "storm", "Destroys": "destroy", "Coast": "coast"}),
]
ADDRESSES = [
    (
        '<table class="bank">Read bank.com/river &amp; ask @plant</table>',
        dict.fromkeys(["table", "bank", "river", "amp", "plant"]),
    ),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    MULTIWORDS + SPLIT_VERBS + LEMMAS + FUNCTION_WORDS + AUXILIARIES + NAMES + HEADLINES + ADDRESSES,
)
def test_words_and_lemmas(text, expected):
    rows = annotator.annotate(text).to_pylist()
    assert {word: lemma_of(word, text, rows) for word in expected} == expected


def test_a_name_has_only_the_senses_of_a_name():
    rows = annotator.annotate("They ate turkey in Turkey.").to_pylist()
    assert [row["supersense"] for row in rows[1:]] == ["noun.animal", "noun.location"]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Le gouvernement a annoncé une nouvelle réforme des retraites.", "not_english"),
        ("Der Hund ist in dem Haus und die Katze war auch da.", "not_english"),
        ("El perro come pan en la casa de su amigo.", "not_english"),
        ("Правительство объявило о новой реформе.", "not_english"),
        ("政府宣布了一项新的养老金改革计划，并将于明年开始实施。", "not_english"),
        ("omg lol this movie sooo good @bob #fun", "annotated"),
        ("The café on the Rue de la Paix serves coq au vin.", "annotated"),
        ("Zbigniew Brzezinski, Xi Jinping, Nkosazana Dlamini-Zuma met", "annotated"),
        ("Shr 20 cts vs 14 cts\nNet 2.4 mln vs 1.7 mln\nRevs 136 mln vs 98 mln\nAvg shrs 12 mln", "annotated"),
        ("Hallitus ilmoitti uudesta eläkeuudistuksesta tiistaina iltapäivällä.", "not_english"),
        ("Yields fell (de la Cruz et al. 2011; van der Berg et al., 2014; Le et al. 2020).", "annotated"),
        ("Kim et al. and Rao et al. and Li et al. agree", "annotated"),
        ("Le prix de la farine et du sucre a doublé (Martin et al. 2019).", "not_english"),
        ("dog", "annotated"),
        (" 12 + 7 … 😀", "no_content_words"),
        ("", "no_content_words"),
    ],
)
def test_status(text, status):
    result = annotator.annotate_documents([text])
    assert result.documents["status"].to_pylist() == [status]
    assert (len(result.annotations) > 0) == (status == "annotated")


def failed_cases(wsd_data, name, method):
    """Of some model-labelled texts that other tools get wrong. Their sense keys are asked of the default method."""
    path = wsd_data.parent / "cases" / name
    if not path.exists():
        pytest.skip(f"there is no cases/{name} beside WSD_DATA")
    cases = list(map(json.loads, path.read_text("utf-8").splitlines()))
    assert len(cases) > 10

    def holds(case):
        rows = {row["start_char"]: row for row in Annotator(method).annotate(case["text"]).to_pylist()}
        if {row["text"] for row in rows.values()} & set(case["no_rows"]) or bool(rows) != bool(case["rows"]):
            return False
        return all(
            (row := rows.get(wanted["start_char"]))
            and (row["text"], row["lemma"]) == (wanted["text"], wanted["lemma"])
            and (method != "context" or "sense_keys" not in wanted or row["sense_key"] in wanted["sense_keys"])
            for wanted in case["rows"]
        )

    return [case["text"] for case in cases if not holds(case)]


@pytest.mark.parametrize("method", ["first-sense", "fast", "context"])
def test_cases_of_senses(wsd_data, method):
    assert failed_cases(wsd_data, "senses.jsonl", method) == []


@pytest.mark.parametrize(("method", "most"), [("first-sense", 14), ("fast", 6), ("context", 3)])
def test_cases_of_words(wsd_data, method, most):
    failed = failed_cases(wsd_data, "words.jsonl", method)
    assert len(failed) <= most, failed
