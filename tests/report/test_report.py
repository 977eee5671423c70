"""The report, as a real browser shows it."""

import gzip
import json
import os
import shlex
import shutil
from collections import Counter

import numpy as np
import pytest
from corpus.helpers import annotate, json_lines, make_texts, rows, write
from explore.helpers import make_job, run, teach
from playwright.sync_api import expect, sync_playwright
from releases.helpers import RELEASE, old_job

from shotgun_dist.report import sentences, words

HOSTILE = 'The bank </script><!--<script><img src=x onerror="document.title=1"> {{ 7 * 7 }} &amp; lends money.'
SCREENS = {
    "desk": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True},
}


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not program:
        pytest.skip("neither PATH nor CHROMIUM has a Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def show(browser):
    """Opens a job's report, and sees to it that the page loads nothing and logs no error."""
    requests, errors, pages = [], [], []

    def show(out, *options, screen="desk"):
        if not (file := out.with_suffix(".html")).exists():
            assert run("report", out, "-o", file, *options) == 0
        pages.append(page := browser.new_page(**SCREENS[screen]))
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", errors.append)
        page.on("pageerror", errors.append)
        page.goto(file.as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert len(set(requests)) == len(pages) and errors == []


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    texts = [HOSTILE, *make_texts(30, sentences=6), "The rate is low."]
    write(folder / "in" / "<b>a.jsonl", json_lines(texts, "<i>") + b'{"<u>": 1}\n{"x": 1}\nnot json\n')
    write(folder / "in" / "b.jsonl", json_lines(["The mice sleep."]) + b'{"y": 1}\n')
    write(folder / "in" / "<s>.xyz", "")
    annotate(folder / "in", folder / "it's out", method="fast", shard_words=400, keep_columns=["id"])
    return folder / "it's out"


def test_the_senses_that_moved_most_are_shown_with_their_meanings(job, show, tmp_path):
    out = shutil.copytree(job, tmp_path / "out")
    summary = json.loads((out / "_summary.json").read_text())
    move = {
        "lemma": "bank",
        "pos": "NOUN",
        "uses": 1200,
        "changed": 30,
        "from": "bank%1:17:01::",
        "to": "bank%1:14:00::",
    }
    summary["frequencies"]["moved"] = [move]
    write(out / "_summary.json", json.dumps(summary))
    word, changed, old, new = show(out).locator("#moved td").all_inner_texts()
    assert (word, changed) == ("bank", "30 of 1,200") and "slop" in old and "financial" in new


def listed(page):
    return [button.get_attribute("data-lemma") for button in page.locator("#matches button").all()]


def test_the_figures_are_those_of_the_rows(job, show):
    page, found = show(job), rows(job)
    totals = [page.inner_text(f"#total-{name}") for name in ("documents", "annotations", "rejected")]
    assert totals == ["33", f"{len(found):,}", "4"]
    page.click("#supersenses summary")
    shown = (line.split() for line in page.locator("#supersenses tr").all_inner_texts())
    assert {name: int(count) for name, count in shown} == Counter(row["supersense"] for row in found)

    confidences = np.float32([row["confidence"] for row in found])
    lines = [line.split() for line in page.locator("#confidence tbody tr").all_inner_texts()]
    assert len(lines) > 5
    for *_, least, count, share, accuracy in lines:
        kept = confidences[confidences >= np.float32(least.replace("any", "0"))]
        assert [count, share, accuracy] == [f"{len(kept):,}", f"{len(kept) / len(found):.0%}", f"{kept.mean():.0%}"]


def test_what_the_job_left_out_is_said_at_the_top(job, show, tmp_path):
    page = show(job)
    assert "1 file passed over" in page.inner_text("#notices") and "<s>.xyz" in page.inner_text("#notices")
    causes = [
        [line.split("\t") for line in body.locator("tr").all_inner_texts()]
        for body in page.locator("#rejected tbody").all()
    ]
    assert [[(int(count), file.rpartition("/")[2]) for count, file in cause[1:]] for cause in causes] == [
        [(2, "<b>a.jsonl"), (1, "b.jsonl")],
        [(1, "<b>a.jsonl")],
    ]
    assert [int(cause[0][0]) for cause in causes] == [3, 1]
    assert "--limit 1" in show(make_job(tmp_path, ["Dogs bark.", "Cats sleep."], limit=1)).inner_text("#notices")


def test_each_sense_has_its_meaning_share_and_sentences(job, show, nltk_data):
    page, found, bands = show(job), rows(job), set()
    for lemma in ("bank", "play", "light", "match"):
        page.fill("#search", f" {lemma.upper()}")
        uses = [row for row in found if row["lemma"] == lemma]
        keys = Counter(row["sense_key"] for row in uses)
        assert page.locator(".sense").count() == len(keys)
        for key, count in keys.items():
            sense = page.locator(f'.sense[data-key="{key}"]')
            assert abs(int(sense.locator(".share").inner_text()[:-1]) - 100 * count / len(uses)) <= 0.5
            sense.locator("summary").click()
            for band, is_sure in (("sure", True), ("doubtful", False)):
                own = [row for row in uses if row["sense_key"] == key and (row["confidence"] >= 0.7) == is_sure]
                lines = sense.locator(f".{band} li:visible").all_inner_texts()
                assert bool(lines) == bool(own) and {line.split()[-1] for line in lines} <= {r["doc_id"] for r in own}
                bands.update([band] * len(lines))
    assert bands == {"sure", "doubtful"}
    page.fill("#search", "bank")
    page.click("text=sloping land")
    assert page.locator(".sentence:visible").all_inner_texts()[0] == "Children played on the bank of the river."
    assert page.locator("mark:visible").first.inner_text() == "bank"


def test_search_finds_any_form_or_shows_the_command(job, show, capsys):
    page = show(job)
    for typed, lemmas in (("Mice", ["mouse"]), ("rates", ["rate", "interest_rate"]), ("cheering", ["cheer"])):
        page.fill("#search", typed)
        assert listed(page) == lemmas and page.is_hidden("#no-match")
    page.fill("#search", "zebra's $(date)")
    assert listed(page) == [] and page.inner_text("#word") == ""
    assert shlex.split(page.inner_text("#no-match code")) == ["shotgun-dist", "senses", str(job), "zebra's $(date)"]
    page.fill("#search", "bank")
    for command in page.locator("#word .command").all_text_contents():
        assert run(*shlex.split(command)[1:]) == 0 and "bank%" in capsys.readouterr().out


def test_after_back_or_reload_the_list_matches_the_box(job, show):
    page = show(job)
    page.fill("#search", "rate")
    page.click("[data-lemma=interest_rate]")
    page.goto("about:blank")
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(page.locator("#matches button")).to_have_count(2)
        expect(page.locator("#word h3")).to_contain_text("interest rate")
        assert page.input_value("#search") == "rate"


def test_corpus_text_stays_text(job, show):
    page = show(job)
    page.fill("#search", "lend")
    page.click(".sense summary")
    assert page.locator(".passage").first.inner_text() == HOSTILE
    assert 'onerror="document.title=1"> {{ 7 * 7 }} &amp; lends' in page.inner_text(".sentence")
    assert page.locator("img, i, u, s, .file b").count() == 0 and page.title() == "Word senses in it's out"


def assert_tip_beside(page, word):
    tip, box, screen = page.locator("#tip").bounding_box(), word.bounding_box(), page.viewport_size
    assert word.get_attribute("data-sense") in page.inner_text("#tip")
    assert word.get_attribute("data-meaning") in page.inner_text("#tip")
    assert 0 <= tip["x"] <= screen["width"] - tip["width"] and 0 <= tip["y"] <= screen["height"] - tip["height"]
    assert abs(tip["y"] + tip["height"] / 2 - box["y"] - box["height"] / 2) < (tip["height"] + box["height"]) / 2 + 10
    assert tip["x"] < box["x"] + box["width"] and box["x"] < tip["x"] + tip["width"]


def test_the_tip_follows_the_keyboard_and_the_pointer(job, show):
    page = show(job)
    passage = page.locator(".passage").nth(1).locator(".word")
    page.locator(".word").first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert_tip_beside(page, passage.nth(1))
    passage.last.hover()
    assert_tip_beside(page, passage.last)
    page.mouse.move(1, 1)
    assert_tip_beside(page, passage.nth(1))
    page.keyboard.press("Escape")
    assert page.is_hidden("#tip")
    assert page.locator("#passages [tabindex='0']").count() == page.locator(".passage").count() == 6
    assert page.locator("#matches [tabindex='0']").count() == 1 < len(listed(page))


def test_a_phone_shows_everything_within_its_width(job, show):
    page = show(job, screen="phone")
    page.tap(".sense summary")
    assert page.locator(".sentence").first.is_visible()
    assert page.evaluate("[...document.querySelectorAll('body *')].every(e => e.getBoundingClientRect().right <= 360)")
    for word in page.locator(".passage").last.locator(".word").all()[:8]:
        word.tap()
        assert_tip_beside(page, word)
    page.tap("#passages h2")
    assert page.is_hidden("#tip")


def test_printing_cuts_and_folds_nothing(job, show):
    page = show(job)
    page.evaluate(
        "addEventListener('beforeprint', () => folded = document.querySelectorAll('details:not([open])').length)"
    )
    assert page.pdf().startswith(b"%PDF") and page.evaluate("folded") == 0 == page.locator("details[open]").count()
    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('main *')].every(e => getComputedStyle(e).maxHeight == 'none')")


@pytest.mark.parametrize("changed", [False, True])
def test_input_that_is_gone_or_changed_is_named(tmp_path, show, changed):
    corpus = write(tmp_path / "a.json.gz", gzip.compress(json_lines(["Dogs bark at the moon."])))
    annotate(corpus, tmp_path / "out")
    write(corpus, gzip.compress(json_lines("x"))) if changed else corpus.unlink()
    page = show(tmp_path / "out")
    assert page.inner_text(".passage") == "Dogs bark … moon …" and page.locator(".sentence").count() == 0
    assert ("has changed" if changed else "has moved") in page.inner_text("#notices")


def test_a_job_of_the_first_release_whose_input_has_moved(tmp_path, show):
    page = show(old_job(tmp_path, "finished"), "--input", RELEASE / "corpus")
    page.click(".sense summary")
    assert page.inner_text(".sentence").endswith(".") and "missing" not in page.inner_text("#notices")


def test_own_senses_and_meanings_without_definitions(tmp_path, show, monkeypatch):
    monkeypatch.setattr("shotgun_dist.lexicon.meanings.find_wordnet", lambda: None)
    out = make_job(tmp_path, ["The dog barks.", "The dog sleeps on the bank."])
    teach(out, "dog", "frobnicator", "my:<i>ours")
    page = show(out)
    assert page.inner_text(".meaning") == "your own sense: <i>ours" and page.locator(".sentence").count() == 2
    assert "your own senses" in page.inner_text("#supersenses") and "nltk.downloader" in page.inner_text("#hint")
    page.fill("#search", "banks")
    assert page.inner_text(".meaning").startswith("a kind of slope")


def test_a_large_job_is_cut_to_size(tmp_path, show, monkeypatch):
    monkeypatch.setattr(words, "_WORDS", 2)
    monkeypatch.setattr(sentences, "_MOST", 2)
    page = show(make_job(tmp_path, [f"The dog {at} and a cat." for at in range(40)] + ["A zebra."], shard_words=30))
    assert listed(page) == ["cat", "dog"] and page.locator(".sentence").count() == 1
    assert "The 2 commonest of the job's 3 distinct words" in page.inner_text("#lemmas")


def test_an_empty_job_has_a_report(tmp_path, show):
    assert show(make_job(tmp_path, [])).inner_text("#total-annotations") == "0"


def test_mistakes_are_named_and_harm_nothing(job, tmp_path, capsys):
    unfinished = shutil.copytree(job, tmp_path / "unfinished")
    (unfinished / "_summary.json").unlink()
    for folder, page, message in (
        (tmp_path, tmp_path / "a.html", "not the output of a job"),
        (unfinished, tmp_path / "a.html", "not finished"),
        (job, job / "a.html", "Name it _a.html"),
        (job, tmp_path / "corpus.jsonl", "ends in .html"),
    ):
        assert run("report", folder, "-o", page) != 0
        assert message in capsys.readouterr().err and not page.exists()
