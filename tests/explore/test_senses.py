import shutil
from collections import Counter

import pytest
from corpus.helpers import rows
from explore.helpers import make_job, run, table, teach, year

from shotgun_dist.explore import counts


def test_counts_and_shares_are_those_of_the_rows(job, tmp_path, monkeypatch):
    monkeypatch.setattr(counts, "_ROWS_BEFORE_SUMMING", 20)
    monkeypatch.setattr(counts, "_FEW_ROWS", 25)
    found = table(tmp_path, "senses", job, "--top", 0, "--by", "Year", "--min-confidence", 0.6)
    kept = [row for row in rows(job) if row["confidence"] >= 0.6]
    assert 0 < len(kept) < len(rows(job))
    assert {(row["sense_key"], row["Year"]): int(row["count"]) for row in found} == Counter(
        (row["sense_key"], year(row)) for row in kept
    )
    totals = Counter((row["lemma"], year(row)) for row in kept)
    for row in found:
        assert float(row["share"]) == pytest.approx(int(row["count"]) / totals[row["lemma"], row["Year"]])
        assert row["meaning"] and float(row["confidence"]) >= 0.6


def test_the_commonest_come_first(job, tmp_path):
    uses = Counter(row["lemma"] for row in rows(job))
    shown = dict.fromkeys(row["lemma"] for row in table(tmp_path, "senses", job, "--top", 3))
    assert [uses[lemma] for lemma in shown] == [count for _, count in uses.most_common(3)]


def test_filters(job, tmp_path):
    found = table(tmp_path, "senses", job, "--where", "year=1999", "--pos", "verb", "--max-confidence", 0.9, "--top", 0)
    kept = [row for row in rows(job) if year(row) == "1999" and row["pos"] == "VERB" and row["confidence"] <= 0.9]
    assert kept and {row["sense_key"]: int(row["count"]) for row in found} == Counter(row["sense_key"] for row in kept)


@pytest.mark.parametrize(
    ("word", "lemmas"),
    [
        ("Banks", {"bank"}),
        ("MOUSE", {"mouse"}),
        ("seen", {"see"}),
        ("saw", {"saw", "see"}),
        ("Cafés", {"cafe"}),
        ("interest  Rates", {"interest_rate"}),
        ("zebra", set()),
        ("(.*", set()),
    ],
)
def test_any_form_finds_its_lemma(job, tmp_path, word, lemmas):
    assert {row["lemma"] for row in table(tmp_path, "senses", job, "--by", "year", word)} == lemmas


def test_the_printed_table(job, capsys, nltk_data):
    assert run("senses", job, "rate", "zebra", "bank", "--by", "year") == 0
    out, err = capsys.readouterr()
    found = rows(job)
    assert f"Counted apart from rate: interest rate ({sum(row['lemma'] == 'interest_rate' for row in found)})." in out
    banks = [row for row in found if row["lemma"] == "bank"]
    lines = [line.split() for line in out.partition(f"bank: {len(banks)} uses")[2].splitlines()]
    for number, (key, count) in enumerate(Counter(sorted(row["sense_key"] for row in banks)).most_common(), 1):
        assert any(line[:3] == [str(number), str(count), f"{count / len(banks):.0%}"] and key in line for line in lines)
    assert [line[:2] for line in lines if line and line[0] in ("1998", "1999", "2000")] == [
        [value, str(count)] for value, count in sorted(Counter(map(year, banks)).items())
    ]
    assert "sloping land" in out and err == "The job has no annotation of 'zebra'.\n"


def test_without_definitions_it_says_how_to_get_them(job, capsys, no_definitions):
    assert run("senses", job, "bank") == 0
    out, err = capsys.readouterr()
    assert "a kind of slope" in out and err.count("nltk.downloader wordnet") == 1


@pytest.mark.parametrize("top", [0, 5])
def test_filters_that_leave_nothing_say_so(job, capsys, top):
    assert run("senses", job, "--top", top, "--where", "year=1066") == 0
    assert capsys.readouterr() == ("", "No annotation was found.\n")


def test_own_senses(tmp_path):
    out = make_job(tmp_path, ["The dog and the cat are old.", "The dog barks."])
    teach(out, "dog", "frobnicator", "my:our_product")
    teach(out, "cat", "cat", "my:our_product")
    found = table(tmp_path, "senses", out, "Frobnicators", "cats")
    assert [(row["lemma"], row["count"], row["meaning"], row["confidence"]) for row in found] == [
        ("frobnicator", "2", "your own sense: our product", ""),
        ("cat", "1", "your own sense: our product", ""),
    ]


def test_an_unfinished_job_is_counted_with_a_warning(job, tmp_path, capsys):
    out = shutil.copytree(job, tmp_path / "out")
    min(out.glob("*.parquet")).unlink()
    assert sum(int(row["count"]) for row in table(tmp_path, "senses", out, "--top", 0)) == len(rows(out))
    assert "not finished" in capsys.readouterr().err


def test_mistakes_are_named(job, tmp_path, capsys):
    plain = make_job(tmp_path, ["Dogs bark."], name="a.csv", format="jsonl")
    damaged = shutil.copytree(job, tmp_path / "damaged")
    min(damaged.glob("*.parquet")).write_bytes(b"PAR1")
    for arguments, status, message in (
        ([tmp_path], 1, "not the output of a job"),
        ([min(job.glob("*.parquet"))], 1, "not the output of a job"),
        ([damaged], 1, "is damaged"),
        ([job, "--by", "genre"], 2, "Give one of year, doc_id, source"),
        ([job, "--min-confidence", 70], 2, "from 0 to 1"),
        ([job, " "], 2, "the word is empty"),
        ([job, "-o", job / "a.csv"], 2, "Name it _a.csv"),
        ([job, "-o", "a.xlsx"], 2, "ends in .csv"),
        ([plain, "--min-confidence", 0.5], 2, "first-sense gives no confidence"),
        ([plain, "-o", tmp_path / "in" / "a.csv"], 2, "is an input file"),
    ):
        assert run("senses", *arguments) == status
        assert message in capsys.readouterr().err
