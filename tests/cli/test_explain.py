import io
import json
import subprocess
import sys

import pytest

from shotgun_dist import __version__
from shotgun_dist.cli import main

TEXT = "The bank lends money."


def test_the_table_has_synonyms_definitions_and_runners_up(nltk_data, capsys):
    assert main(["explain", TEXT]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "bank bank%1:14:00:: 0." in shown
    assert "depository financial institution) a financial institution that accepts deposits" in shown
    assert " or money%1:" in shown


def test_json_from_standard_input(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode("utf-8-sig"))))
    assert main(["explain", "--json"]) == 0
    bank = json.loads(capsys.readouterr().out)[0]
    assert (bank["start_char"], bank["sense_key"], len(bank["runners_up"])) == (4, "bank%1:14:00::", 2)
    assert "banking_company" in bank["synonyms"]


def test_without_wordnet_one_line_says_how_to_get_it(monkeypatch, capsys):
    monkeypatch.setattr("shotgun_dist.lexicon.meanings.find_wordnet", lambda: None)
    assert main(["explain", TEXT, "--method", "first-sense"]) == 0
    out, err = capsys.readouterr()
    assert "bank%1:17:01:: a kind of slope" in " ".join(out.split())
    assert "For definitions, run: python -m nltk.downloader wordnet" in err.splitlines()


def test_one_word_has_all_its_senses_listed(nltk_data, capsys):
    assert main(["explain", TEXT, "--word", "bank"]) == 0
    shown = capsys.readouterr().out
    assert shown.count("bank%") == 18 and "a financial institution that accepts" in " ".join(shown.split())
    assert shown.splitlines()[1].split()[:2] == ["NOUN", "bank%1:14:00::"]


def test_one_word_as_json_with_notes(capsys):
    text = "The bank raised its interest rates, and they lost interest."
    assert main(["explain", text, "--word", "interest", "--pos", "noun", "--json"]) == 0
    out, err = capsys.readouterr()
    senses = json.loads(out)
    assert (len(senses), senses[0]["start_char"], senses[0]["sense_key"]) == (7, 20, "interest%1:21:00::")
    assert sum(sense["probability"] for sense in senses) == pytest.approx(1)
    assert "one of 2 uses" in err and "reads 'interest rates' as interest_rate%1:21:00::" in err
    assert main(["explain", text, "--word", "interest", "--occurrence", "2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["start_char"] == 50


def test_control_characters_reach_the_terminal_as_text(capsys):
    assert main(["explain", "The interest\x1brates rose.", "--method", "first-sense"]) == 0
    shown = capsys.readouterr().out
    assert r"interest\x1brates" in shown and "\x1b" not in shown
    assert main(["explain", TEXT, "--model", "\x1b[2J"]) == 1
    assert r"\x1b[2J holds no" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "required"),
        (["explain", "Правительство объявило о новой реформе."], 0, "not English"),
        (["explain", TEXT, "--word", "river"], 2, "has no word 'river'"),
        (["explain", TEXT, "--word", "the"], 0, "WordNet has no sense of 'The'"),
        (["explain", TEXT, "--pos", "NOUN"], 2, "Name it with --word"),
        (["explain", TEXT, "--method", "lesk"], 2, "invalid choice"),
        (["explain", TEXT, "--model", "no-such-folder"], 1, "holds no readable model.json"),
        (["explain", TEXT, "--size", "fast"], 2, "Use --method fast"),
        (["explain", TEXT, "--clusters", "5"], 2, "does not apply to context"),
        (["train", "context", "-o", "unused", "--epochs", "0"], 2, "at least 1 epoch"),
    ],
)
def test_a_user_error_is_one_line(arguments, status, message, capsys):
    assert main(arguments) == status
    [line] = [line for line in capsys.readouterr().err.splitlines() if not line.startswith("Compiling")]
    assert message in line


@pytest.mark.parametrize(("flag", "expected"), [("--help", "examples:"), ("--version", __version__)])
def test_help_loads_no_heavy_library(flag, expected):
    command = [sys.executable, "-X", "importtime", "-m", "shotgun_dist", flag]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert expected in done.stdout
    assert not {line.split()[-1] for line in done.stderr.splitlines()} & {"numpy", "numba", "pyarrow", "ray"}
