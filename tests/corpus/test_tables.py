"""CSV and TSV: finding the header, telling the quoting, and going on after a bad row."""

import csv
import random

import pytest
from corpus.reading import find, table, texts_of

from shotgun_dist.corpus.formats import base, quoting, rows
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.sample import take_sample


@pytest.mark.parametrize(
    "content",
    [
        "id,type,body\n1,photo,A loaf.\n2,text,A horse.\n3,link,A coin.",
        "type,body\ntext,hello\nlink,world",
        "type;body\r\r\nphoto;hello\r\r\ntext;world\r\r\nlink;again\r\r\n",
        ",type,body\n0,text,hello\n1,link,world",
        "Posts,,\n\nid,type,body\n1,Text,hello\n2,link,world",
        "id;body\n1;photo, text, video\n2;hello",
        "body\nhello there\ntext\nworld",
        'id,body\n1,"two\ntext\nlines"\n2,hello',
    ],
)
def test_a_cell_that_says_text_is_no_header(read, content):
    (rejection,) = read("a.csv", content)
    assert "'body'" in rejection.cause and "--text-field" in rejection.cause and rejection.needs_option


@pytest.mark.parametrize(
    "content", ["1,text,hello\n2,link,world", "text,A loaf.\ntext,A horse.", "good\tphoto, text, video\nbad\ta, b, c"]
)
def test_nor_is_it_in_a_table_that_has_none(read, content):
    (rejection,) = read("a.csv", content)
    assert "--no-header" in rejection.cause


@pytest.mark.parametrize(
    "above",
    [
        "Weekly notes\n",
        "Weekly notes,\n,\n",
        "Customer reviews, spring edition\n",
        "Exported,2024-05-01\n",
        "Author,Ann\nSource,shop\n\n",
        '"An open quote\n',
        '"A title of\ntwo lines",\n',
        "# a comment\n# another\n",
    ],
)
@pytest.mark.parametrize("rest", ['kind,text\nshop,A\nfarm,"B"\n', 'text\nA\n"B"\n', "kind,text,2019\nx,A,1\ny,B,2\n"])
def test_a_title_may_stand_above_the_header(read, above, rest):
    if rest.startswith("text") and above.startswith("Exported"):
        rest = "\n" + rest
    assert texts_of(read("a.csv", above + rest)) == ["A", "B"]


def test_any_number_of_blank_lines_may(read):
    assert texts_of(read("a.csv", ",,,\n" * 100_000 + "text\nA")) == ["A"]


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_line_break_in_the_header(read, delimiter):
    for header in (("first\nseen", "text"), ("text", "first\nseen")):
        (found,) = read("a.csv", table(delimiter, header, rows=[("A", "A")]), keep_columns=["first\nseen"])
        assert (found.text, found.kept) == ("A", ("A",))


@pytest.mark.parametrize(
    ("content", "column", "expected"),
    [
        ("good\tYes, sir.\nbad\tNo, sir.\n", "2", ["Yes, sir.", "No, sir."]),
        ("1;Yes, sir.\n2;No, sir.\n", "2", ["Yes, sir.", "No, sir."]),
        ('"3","Two\nlines"\n"4","a; b"\n"3","c"\n', "2", ["Two\nlines", "a; b", "c"]),
        ("Yes, sir.\nNo, sir.\n", "1", ["Yes, sir.", "No, sir."]),
        ("A loaf.\nRoom for 1,000 people.\nA horse.\n", "1", ["A loaf.", "Room for 1,000 people.", "A horse."]),
        ("Yes, sir.\nNo, sir.\nPay 1,000.\n", "1", ["Yes, sir.", "No, sir.", "Pay 1,000."]),
        ("1, yes\n2, no\n", "2", ["yes", "no"]),
        ('sep=,\n1,"a, b", x\n2, c, y\n', "2", ["a, b", "c"]),
        ("1,2\n1,2\n", "2", ["2", "2"]),
        ("1;Good;4,5\n2;Bad;1,5\n", "2", ["Good", "Bad"]),
        ("4,5|Yes, sir.\n1,5|No, sir.\n", "2", ["Yes, sir.", "No, sir."]),
        ("1,Good,a;b\n2,Bad,c;d\n", "2", ["Good", "Bad"]),
        ("sep=;\na,b;Good\nc,d;Bad\n", "2", ["Good", "Bad"]),
    ],
)
def test_columns_without_a_header_go_by_number(read, content, column, expected):
    assert texts_of(read("a.csv", content, no_header=True, text_field=column)) == expected


def test_without_a_header_the_text_column_must_be_named(read):
    (rejection,) = read("a.tsv", "good\tYes\n", no_header=True)
    assert "'1', '2'" in rejection.cause and "--text-field" in rejection.cause


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("before", [0, 30_000])
def test_a_table_that_reads_in_two_ways_is_refused(read, delimiter, before):
    content = ("id,text\n" + "0,Plain words.\n" * before + '1,"A\n2,B\n3,C"\n').replace(",", delimiter)
    *_, last = found = read("a.csv", content)
    assert "--quoting" in last.cause and last.rest_lost and set(texts_of(found[:-1])) <= {"Plain words."}
    assert texts_of(read("a.csv", content, quoting="none"))[before:] == ['"A', "B", 'C"']
    assert texts_of(read("a.csv", content, quoting="standard"))[before:] == [f"A\n2{delimiter}B\n3{delimiter}C"]


def test_a_later_row_can_settle_the_quoting(read):
    middle = "2\tPlain words.\n" * 30_000
    assert texts_of(read("a.tsv", f'id\ttext\n1\t"A\n2\tB"\n{middle}3\t"C\nD"\n'))[0] == "A\n2\tB"
    assert texts_of(read("a.tsv", f'id\ttext\n1\t"A\n2\tB"\n{middle}3\t"C," he said\n'))[:2] == ['"A', 'B"']


@pytest.mark.parametrize("seed", range(10))
def test_dialogue_without_quoting_keeps_every_row_and_quote(read, seed):
    rng = random.Random(seed)
    forms = ['"Yes," she said.', '"It goes on', 'and ends here."', '"No, never."', "Plain.", 'He said "go".']
    texts = [forms[0], *rng.choices(forms, k=300)]
    rng.shuffle(texts)
    assert texts_of(read("a.tsv", "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)))) == texts
    assert texts_of(read("a.csv", "text\nA comma, bare.\n" + "\n".join(texts)))[1:] == texts


def test_one_unquoted_row_does_not_unquote_a_table(read):
    content = 'id\ttext\n1\t"Two\nlines"\n2\t"No," he said\n3\t"a ""b"""\n'
    assert texts_of(read("a.tsv", content)) == ["Two\nlines", '"No," he said', 'a "b"']


def test_a_lone_column_is_quoted_if_its_commas_are(read):
    assert texts_of(read("a.csv", 'text\n"Two\nlines"\n"Yes, sir."\nPlain\n')) == ["Two\nlines", "Yes, sir.", "Plain"]


@pytest.mark.parametrize("delimiter", ",\t")
def test_backslashes_need_their_option(read, delimiter):
    content = 'id,text\n1,"A \\"sturdy\\" chair"\n2,C:\\docs\\nand \\\\ more'.replace(",", delimiter)
    assert "--quoting backslash" in read("a.csv", content)[0].cause
    assert texts_of(read("a.csv", content, quoting="backslash")) == ['A "sturdy" chair', "C:\\docs\nand \\ more"]


def test_a_quote_left_open_in_the_first_row_is_one_rejection(read, tmp_path):
    content = 'id,text\n0,"open\n' + "".join(f"{number},A good row.\n" for number in range(20_000))
    assert texts_of(read("a.csv", content)) == [None] + ["A good row."] * 20_000
    assert take_sample(find(tmp_path).files, InputOptions()).documents[0].text == "A good row."


def test_no_line_is_read_more_than_a_few_times(read, monkeypatch):
    seen, reader = [], csv.reader
    monkeypatch.setattr(csv, "reader", lambda lines, **dialect: reader((seen.append(1) or x for x in lines), **dialect))
    found = read("a.csv", 'id,text,more\n0,"open,x\n' + 'a",b,"c\n' * 2000 + "1,end,x\n")
    assert texts_of(found) == [None] * 2001 + ["end"] and len(seen) < 4 * 2000


def test_a_row_of_several_lines_with_a_cell_too_many_is_one_rejection(read):
    assert texts_of(read("a.csv", 'id,text\n1,"a\nb",c\n2,end\n')) == [None, "end"]


def test_rows_past_the_limits_cost_only_themselves(read, monkeypatch):
    monkeypatch.setattr(base, "MAX_RECORD_BYTES", 100)
    monkeypatch.setattr(rows, "MAX_ROW_CHARS", 100)
    content = f'id,text\n1,{"a" * 500}\n2,"open\n' + "3,b\n" * 100 + '4,c"\n'
    assert texts_of(read("a.csv", content)) == [None, None, *["b"] * 100, 'c"']


def random_texts(rng, characters="ab ,;|\"\t\n\r\\'é"):
    return ["x" + "".join(rng.choices(characters, k=rng.randrange(12))) for _ in range(rng.randint(1, 25))]


@pytest.mark.parametrize("seed", range(60))
def test_what_a_standard_writer_writes_is_read_back(read, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(quoting, "_WINDOW_CHARS", rng.choice([10, 1000]))
    texts = [rng.choice(["", " ", '"']) + text for text in random_texts(rng)]
    header = ["text", *rng.sample(["id", "a, b", "two\nlines", ""], rng.randrange(4))]
    rng.shuffle(header)
    body = [[text if name == "text" else rng.choice(texts) for name in header] for text in texts]
    delimiter, style = rng.choice(",;\t|"), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    content = table(delimiter, header, "\r\n", body, quoting=style)
    assert texts_of(read("a.csv", content, quoting="standard")) == texts
    *found, last = read("a.csv", content)
    assert texts_of([*found, last]) == texts or "--quoting standard" in last.cause
    escaped = table(delimiter, header, "\r\n", body, quoting=style, escapechar="\\", doublequote=False)
    assert texts_of(read("a.csv", escaped, quoting="backslash")) == texts


@pytest.mark.parametrize("seed", range(40))
def test_one_damaged_row_costs_only_itself(read, seed):
    rng = random.Random(seed)
    texts = random_texts(rng, 'ab ,;"\n')
    lines = [table(header=(number, text), rows=[]) for number, text in enumerate(texts)]
    place = rng.randrange(len(lines) + 1)
    lines.insert(place, rng.choice(['9,"open\n', '9,"a"b\n', "9\n", "9,a,b\n", '"9,a\n', "9,\udcff\n"]))
    content = ("id,text\n" + "".join(lines)).encode(errors="surrogateescape")
    assert texts_of(read("a.csv", content, quoting="standard")) == [*texts[:place], None, *texts[place:]]


def test_a_named_column_must_not_be_there_twice(read):
    (rejection,) = read("a.csv", "text,year,year\na,1,2\n", keep_columns=["year"])
    assert "two columns are named 'year'" in rejection.cause
