import io
import os
import shutil
import zipfile

import pytest
from corpus.helpers import annotate, json_lines, rows, write
from explore.helpers import make_job, rewrite, run, table, teach, year

from shotgun_dist.corpus.lookup import Finder
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.marked import read_marked, unguard_cell


def place(row):
    return row["doc_id"], int(row["start_char"])


def test_every_use_comes_in_its_sentence(job, tmp_path):
    found = table(tmp_path, "concordance", job, "Banks", "--limit", 0)
    banks = [row for row in rows(job) if row["lemma"] == "bank"]
    assert [(place(row), row["sense"]) for row in found] == [(place(row), row["sense_key"]) for row in banks]
    assert {row["text"] for row in found} == {
        "The [[bank]] raised its interest rates last spring.",
        "Children played on the [[bank]] of the river.",
    }
    assert all(row["year"] == year(row) and row["meaning"] for row in found)


def test_a_sample_is_drawn_from_all_through_the_corpus(tmp_path):
    out = make_job(tmp_path, ["The dog barks."] * 200, shard_words=100)
    first, again, other = (table(tmp_path, "concordance", out, "dog", "--limit", 10, "--seed", s) for s in (0, 0, 1))
    assert [int(row["doc_id"][1:]) // 20 for row in first] == list(range(10))
    assert first == again != other


@pytest.mark.parametrize("sense", ["bank%1:17:01::", "bank.n.01", "09213565-n"])
def test_one_sense(job, tmp_path, sense):
    found = table(tmp_path, "concordance", job, "bank", "--sense", sense, "--where", "year=1998")
    wanted = [row for row in rows(job) if row["sense_key"] == "bank%1:17:01::" and year(row) == "1998"]
    assert wanted and list(map(place, found)) == list(map(place, wanted))


def test_a_lemma_stands_for_itself_and_other_readings_are_named(job, tmp_path, capsys):
    assert [row["text"] for row in table(tmp_path, "concordance", job, "saw")] == ["She bought a [[saw]]."]
    assert "also a form of 'see', which has 1 more" in capsys.readouterr().err
    assert run("concordance", job, "bank", "--sense", "dog.n.01") == 2
    assert "not a sense of 'bank'" in capsys.readouterr().err


def test_printed_lines_are_aligned_and_harmless(tmp_path, capsys, no_definitions):
    texts = ["A dog\nsleeps.", "And so " * 40 + "the dogs bark. " + "We left. " * 40, "The \x1b[2J big 犬 dog ran."]
    assert run("concordance", make_job(tmp_path, texts), "dog") == 0
    out, err = capsys.readouterr()
    *lines, blank, legend = out.replace("犬", "..").splitlines()
    assert len(lines) == 3 and not blank and "\x1b" not in out
    assert len({(line.index("dog"), line.index("dog%1:05:00::")) for line in lines}) == 1
    assert "domestic dog" in legend and "nltk.downloader" in err


def test_a_character_that_the_terminal_lacks_is_spelled_out(tmp_path, monkeypatch):
    out, screen = make_job(tmp_path, ["The big 犬 dog ran to the café."]), io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(screen, "cp1252"))
    assert run("concordance", out, "dog") == 0
    assert r"The big \u72ac dog ran to the café." in screen.getvalue().decode("cp1252")


def test_the_csv_is_an_examples_file(tmp_path):
    sentences = {
        "dog": ["=1+1 is a dog.", '- a dog, \\"quoted\\" \\', "@you a [dog] and [[more]]", "'+ a dog; é"],
        "turn_off": ["She turned it off."],
        "water": ["water", "We drank.\n\nwater\n\nIt was cold."],
    }
    out, cells = make_job(tmp_path, [text for texts in sentences.values() for text in texts]), {}
    for lemma in sentences:
        found = table(tmp_path, "concordance", out, lemma)
        assert not any(cell.startswith(tuple("=+-@")) for row in found for cell in row.values())
        with Finder(InputOptions(keep_columns=["sense"])) as finder:
            as_annotate_reads = list(finder.documents(str(tmp_path / "table.csv"), None))
        cells[lemma] = [read_marked(unguard_cell(document.text)) for document in as_annotate_reads]
    assert (tmp_path / "table.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert [(marked.text, marked.words) for marked in cells["dog"]] == [(text, ["dog"]) for text in sentences["dog"]]
    assert [(marked.words, marked.particle("turn_off")) for marked in cells["turn_off"]] == [(["turned"], (14, 17))]
    assert [marked.text for marked in cells["water"]] == ["water.", "We drank. water It was cold."]


def test_the_examples_that_a_job_learned_from_are_not_written_over(tmp_path, capsys):
    fixes = write(tmp_path / "fixes.csv", "text,sense\n[[dog]],my:pet\n")
    out = make_job(tmp_path, ["The dog barks."], method="fast", examples=fixes)
    assert run("concordance", out, "dog", "-o", fixes) == 2
    assert "holds the examples" in capsys.readouterr().err and fixes.read_text() == "text,sense\n[[dog]],my:pet\n"
    for command in ("senses", "concordance", "senses"):  # Any other file is replaced.
        assert table(tmp_path, command, out, "dog")


def test_a_very_long_sentence_is_cut(tmp_path):
    out = make_job(tmp_path, ["so and " * 2000 + "the dog " + "and so " * 2000])
    [row] = table(tmp_path, "concordance", out, "dog")
    assert len(row["text"]) < 1300 and set(row["text"].split()) == {"…", "so", "and", "the", "[[dog]]"}


def test_own_senses(tmp_path):
    out = make_job(tmp_path, ["The dog barks.", "Two dogs bark."])
    teach(out, "dog", "frob", "my:ours")
    rewrite(out, lambda row: {"lemma": "frob"} if row["text"] == "dogs" else None)
    [row] = table(tmp_path, "concordance", out, "frobbing", "--sense", "my:ours")
    assert (row["text"], row["sense"], row["meaning"]) == ("The [[dog]] barks.", "my:ours", "your own sense: ours")


@pytest.fixture
def spread_out(tmp_path):
    """Two files of one name, and an archive."""
    write(tmp_path / "in" / "2023" / "a.jsonl", json_lines(["A dog ran."]))
    write(tmp_path / "in" / "a.jsonl", json_lines(["A dog slept."]))
    with zipfile.ZipFile(tmp_path / "in" / "b.zip", "w") as archive:
        archive.writestr("x/c.txt", "A dog ate.")
    annotate([tmp_path / "in" / name for name in ("2023", "a.jsonl", "b.zip")], tmp_path / "out")
    return tmp_path / "out"


def test_moved_input_is_named_and_found_at_its_new_place(spread_out, tmp_path, capsys):
    before = table(tmp_path, "concordance", spread_out, "dog")
    shutil.copytree(tmp_path / "in", tmp_path / "disk" / "news", copy_function=shutil.copy)
    shutil.rmtree(tmp_path / "in")
    capsys.readouterr()
    assert run("concordance", spread_out, "dog", "-o", tmp_path / "lost.csv") == 1
    assert "has moved or is gone. Give its new file or folder with --input" in capsys.readouterr().err
    assert not (tmp_path / "lost.csv").exists()
    assert len(before) == 3
    assert table(tmp_path, "concordance", spread_out, "dog", "--input", tmp_path / "disk" / "news") == before
    assert "changed" not in capsys.readouterr().err


def test_one_renamed_file_is_known_by_its_size(spread_out, tmp_path):
    renamed = (tmp_path / "in" / "a.jsonl").rename(tmp_path / "z.jsonl")
    assert len(table(tmp_path, "concordance", spread_out, "dog", "--input", renamed)) == 3


def test_changed_input_is_named_and_never_quoted(spread_out, tmp_path, capsys):
    write(tmp_path / "in" / "a.jsonl", json_lines(["A cat slept."]))
    os.utime(tmp_path / "in" / "2023" / "a.jsonl", (0, 0))
    assert run("concordance", spread_out, "dog") == 3
    out, err = capsys.readouterr()
    assert "dog ran" in out and "slept" not in out
    assert "in/a.jsonl has changed since" in err and "2023/a.jsonl was changed or copied" in err
