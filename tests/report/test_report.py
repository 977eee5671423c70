"""The report, as a real browser shows it."""

import gzip
import os
import shutil
from collections import Counter

import numpy as np
import pytest
from corpus.helpers import annotate, json_lines, make_texts, rows, write

from shotgun_dist.cli import main
from shotgun_dist.report import tallies

HOSTILE = 'The bank </script><img src=x onerror="document.title=1"> {{ 7 * 7 }} &amp; lends money.'
TEXTS = [HOSTILE, *make_texts(30)]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not program:
        pytest.skip("neither PATH nor CHROMIUM has a Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def show(browser, tmp_path):
    def show(out):
        assert main(["report", str(out), "-o", str(tmp_path / "page.html")]) == 0
        page.goto((tmp_path / "page.html").as_uri())
        return page

    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", errors.append)
    page.on("pageerror", errors.append)
    yield show
    page.close()
    assert len(requests) == 1 and errors == []


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    write(folder / "<b>a.jsonl", json_lines(TEXTS, "<i>") + b'{"<u>": 1}\n')
    annotate(folder / "<b>a.jsonl", folder / "out", method="fast", shard_words=200)
    return folder / "out"


def test_the_figures_are_those_of_the_rows(job, show, monkeypatch):
    monkeypatch.setattr(tallies, "_ROWS_PER_LOOKUP", 200)
    page, found = show(job), rows(job)
    totals = [page.inner_text(f"#total-{name}") for name in ("documents", "annotations", "rejected")]
    assert totals == ["31", str(len(found)), "1"]
    shown = (line.split() for line in page.locator("#supersenses tr").all_inner_texts())
    assert {name: int(count) for name, count in shown} == Counter(row["supersense"] for row in found)

    ambiguous = {
        tuple(text.split(",")[0].rsplit(" ", 1)) for text in page.locator("#lemmas tbody th").all_inner_texts()
    }
    rated = [row["confidence"] for row in found if (row["lemma"].replace("_", " "), row["pos"].lower()) in ambiguous]
    bars = [int(bar.get_attribute("title")) for bar in page.locator("#confidence .bar").all()]
    assert bars == np.histogram(np.float32(rated), 10, (0, 1))[0].tolist()


def test_search_shows_a_lemmas_sense_shares(job, show):
    page = show(job)
    page.fill("#search", " BANK")
    banks = Counter(row["sense_key"] for row in rows(job) if row["lemma"] == "bank")
    lines = page.locator("#lemmas tbody:visible tr").all_inner_texts()
    assert len(lines) == len(banks)
    for key, count in banks.items():
        assert any(key in line and f"{count / banks.total():.0%}" in line for line in lines)
    page.fill("#search", "zebra")
    assert page.is_visible("#no-match")


def test_corpus_text_stays_text_and_senses_show_on_hover(job, show):
    page = show(job)
    assert page.locator(".passage").first.inner_text() == HOSTILE
    assert "<b>a.jsonl" in page.inner_text("#rejected") and "'<u>'" in page.inner_text("#rejected")
    assert page.locator("img, i, u, #rejected b").count() == 0 and page.title() == "Word senses in out"
    word, tip = page.locator(".word").first, "word => getComputedStyle(word, '::after').content"
    assert word.evaluate(tip) == "none"
    word.hover()
    assert rows(job)[0]["sense_key"] in word.evaluate(tip)


@pytest.mark.parametrize(
    "change", [lambda file: file.unlink(), lambda file: write(file, gzip.compress(json_lines("x")))]
)
def test_passages_do_without_input_that_is_gone_or_changed(tmp_path, show, change):
    corpus = write(tmp_path / "a.json.gz", gzip.compress(json_lines(["Dogs bark at the moon."])))
    annotate(corpus, tmp_path / "out")
    change(corpus)
    assert show(tmp_path / "out").inner_text(".passage") == "Dogs bark … moon …"


def test_an_empty_job_has_a_report(tmp_path, show):
    annotate(write(tmp_path / "a.jsonl", ""), tmp_path / "out")
    assert show(tmp_path / "out").inner_text("#total-annotations") == "0"


def test_mistakes_are_named_and_harm_nothing(job, tmp_path, capsys):
    unfinished = shutil.copytree(job, tmp_path / "unfinished")
    (unfinished / "_summary.json").unlink()
    for folder, page, message in (
        (tmp_path, tmp_path / "a.html", "not the output of a job"),
        (unfinished, tmp_path / "a.html", "not finished"),
        (job, job / "a.html", "Name it _a.html"),
        (job, tmp_path / "corpus.jsonl", "ends in .html"),
    ):
        assert main(["report", str(folder), "-o", str(page)]) != 0
        assert message in capsys.readouterr().err and not page.exists()
