"""Runs the manual's examples."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from shotgun_dist.cli import build_parser, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    """The arguments of each `shotgun-dist` command in the page's shell examples."""
    script = "\n".join(blocks(page, "(?:sh|bash)")).replace("\\\n", " ")
    found = re.findall(r"(?:^|&& +)(?:\.venv/bin/)?shotgun-dist ([^\n<|]*)", script, re.MULTILINE)
    return [shlex.split(command, comments=True) for command in found]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_readmes_commands_run(checkout):
    found = commands(ROOT / "README.md")
    assert [command[0] for command in found] == ["annotate", "senses", "concordance", "explain", "report"]
    assert list(map(main, found)) == [0] * 5
    assert (checkout / "senses" / "_summary.json").exists()


def test_the_manual_leads_from_a_wrong_sense_to_a_corrected_run(checkout, capsys):
    assert list(map(main, commands(ROOT / "docs" / "fitting.md")[:5])) == [0] * 5
    assert "my:" not in (checkout / "fixes.csv").read_text("utf-8") and "my:playing_field" in capsys.readouterr().out
    assert main(["senses", "senses", "pitch"]) == 0 and "my:playing_field" in capsys.readouterr().out


def test_every_command_in_the_manual_parses():
    found = [command for page in PAGES for command in commands(page)]
    assert len(found) > 10
    assert all(callable(build_parser().parse_args(command).run) for command in found)


@pytest.mark.parametrize("example", blocks(ROOT / "docs" / "python.md", "python"), ids=lambda code: code.split()[1])
def test_python_examples(example, checkout, request):
    """Each asserts its own result."""
    assert "\nassert " in example
    if "import ray" in example:
        request.getfixturevalue("ray_cluster")
    if "import lesk" in example:
        request.getfixturevalue("nltk_data")
    exec(example, {"__name__": "example"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
