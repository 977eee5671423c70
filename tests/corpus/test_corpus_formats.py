"""HTML, WET and CoNLL-U."""

import gzip
import io
import random

import pytest
from corpus.reading import texts_of
from warcio.warcwriter import WARCWriter

from shotgun_dist.corpus.formats import conllu

PAGE = """<!DOCTYPE html><html><head><title>Bread</title><style>p { color: red }</style></head>
<body><script>if (a < b) document.write("<p>table</p>")</script><!-- hidden -->
<h1 class="big
 bold">Our caf&eacute;</h1><p>The <b>baker</b> doesn&#39;t sell &ldquo;rolls&rdquo; &amp; AT&T, as 1 < 2.</p>
<svg><text>label</text></svg><ul><li>One<li>Two</ul></body></html>"""


def test_a_page_keeps_its_words_where_they_are(read):
    (text,) = texts_of(read("a.html", PAGE))
    sentences = [" ".join(part.split()) for part in text.split("\n\n") if part.strip()]
    assert sentences == ["Bread", "Our café", "The baker doesn't sell “ rolls” & AT&T, as 1 < 2.", "One", "Two"]
    assert len(text) == len(PAGE)
    assert all(text.index(word) == PAGE.index(word) for word in ("Bread", "baker", "sell", "rolls", "Two"))


@pytest.mark.parametrize("seed", range(10))
def test_any_markup_keeps_the_offsets(read, seed):
    rng = random.Random(seed)
    pieces = [
        "<p>",
        "</b>",
        "<br/>",
        "&amp;",
        "&nbsp",
        "&",
        "< ",
        ">",
        "\n",
        "é🙂",
        "<!-- x -->",
        "&#x1F600;",
        "&fjlig;",
    ]
    page = "".join(f"{rng.choice(pieces)}{rng.choice(pieces)} w{number} " for number in range(50))
    (text,) = texts_of(read("a.htm", page))
    assert all(text.index(f" w{number} ") == page.index(f" w{number} ") for number in range(50))


def test_markup_that_swallows_the_page_is_reported(read):
    assert "line 2" in read("a.html", "<p>A</p>\n<!-- open <p>B</p>")[0].cause


def test_markdown_is_text(read):
    assert texts_of(read("a.md", "# Bread\r\n\r\nIt is *fresh*.")) == ["# Bread\n\nIt is *fresh*."]


def wet(texts, compress=False):
    out = io.BytesIO()
    writer = WARCWriter(out, gzip=compress)
    writer.write_record(writer.create_warcinfo_record("a.warc.wet.gz", {"software": "test"}))
    for number, text in enumerate(texts):
        headers = {"WARC-Identified-Content-Language": "eng"}
        url, payload = f"https://example.org/{number}", io.BytesIO(text.encode())
        writer.write_record(writer.create_warc_record(url, "conversion", payload, warc_headers_dict=headers))
    return out.getvalue()


def test_wet_pages_have_their_addresses_as_ids(read):
    texts = ["Café\n\nWARC/1.0\nmenu\n", "", "B"]
    for name, data in {
        "a.wet": wet(texts),
        "a.warc.wet.gz": wet(texts, True),
        "b.wet.gz": gzip.compress(wet(texts)),
    }.items():
        found = read(name, data, keep_columns=["language"])
        assert [record[1:5] for record in found] == [
            (number, f"https://example.org/{number}", text, ("eng",)) for number, text in enumerate(texts)
        ]


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"second", b"s\xffcond"), (b"Length: 6\r", b"Length: 3\r"), (b"Length: 6\r", b"Length: x\r")],
)
def test_a_damaged_wet_record_costs_only_itself(read, old, new):
    assert texts_of(read("a.wet", wet(["first", "second", "third"]).replace(old, new))) == ["first", None, "third"]


def test_a_truncated_wet_file_says_so(read):
    data = wet(["first", "second"])
    for cut in range(data.rindex(b"WARC/1.0") + 1, len(data) - 4, 7):
        *kept, last = read("a.wet", data[:cut])
        assert texts_of(kept) == ["first"] and last.rest_lost


def sentence(words, *comments, misc="_"):
    lines = [f"{number}\t{word}\t_\t_\t_\t_\t_\t_\t_\t{misc}" for number, word in enumerate(words.split("|"), 1)]
    return "".join(f"# {comment}\n" for comment in comments) + "\n".join(lines) + "\n\n"


def tokens(document):
    return [document.text[start:end] for start, end in zip(*document.segmentation[:2], strict=True)]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_conllu_brings_its_documents_sentences_and_tokens(read, ending):
    first = sentence("I|do|n't|.", "newdoc id = one", "sent_id = s1", "text = I don't.")
    first = first.replace("2\tdo", "2-3\tdon't" + "\t_" * 8 + "\n2\tdo").replace(
        "4\t.", "3.1\tgo" + "\t_" * 8 + "\n4\t."
    )
    first += sentence("New York|#|🙂", "newpar")
    second = sentence("de|le", "newdoc", "text = du", misc="SpaceAfter=No")
    one, two = read("a.conllu", (first + second).rstrip().replace("\n", ending), keep_columns=["sent_id"])
    assert one[1:5] == (0, "one", "I don't.\n\nNew York # 🙂", ("s1",)) and two[1:4] == (2, None, "dele")
    assert tokens(one) == ["I", "do", "n't", ".", "New York", "#", "🙂"] and tokens(two) == ["de", "le"]
    assert one.segmentation.sentence_starts.tolist() == [0, 10]
    assert (one.original, two.original) == (first, second)


@pytest.mark.parametrize("bad", ["x\ty\n\n", "1\tshort\n\n", "just words\n\n", sentence("a")[:-1] + sentence("b")])
def test_a_damaged_sentence_costs_only_itself(read, bad):
    rejection, document = read("a.conllu", sentence("A") + bad + sentence("B"))
    assert (rejection.position, rejection.rest_lost, document.text) == (1, False, "A B")


def test_an_endless_conllu_document_is_cut_between_sentences(read, monkeypatch):
    monkeypatch.setattr(conllu, "MAX_DOCUMENT_TOKENS", 3)
    found = read("a.conllu", sentence("a|b") * 3)
    assert [(record.position, record.text) for record in found] == [(0, "a b a b"), (2, "a b")]
