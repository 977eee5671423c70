import json
import random

import pytest
from scipy.stats import binomtest

from shotgun_dist.cli import main
from shotgun_dist.evaluation.benchmark import Instance
from shotgun_dist.evaluation.scores import calibration_error, mcnemar, score

UNIFIED = """<?xml version="1.0" encoding="UTF-8" ?>
<corpus lang="en">
<text id="one.d000"><sentence id="one.d000.s0">
<wf lemma="the" pos="DET">The</wf>
<instance id="a" lemma="bank" pos="NOUN">bank</instance>
<instance id="b" lemma="raise" pos="VERB">raised</instance>
<instance id="c" lemma="interest_rate" pos="NOUN">interest rates</instance>
<wf lemma="." pos=".">.</wf>
</sentence></text>
<text id="two.d000"><sentence id="two.d000.s0">
<wf lemma="the" pos="DET">The</wf>
<instance id="d" lemma="zzyzx" pos="NOUN">zzyzx</instance>
<wf lemma="be" pos="VERB">is</wf>
<instance id="e" lemma="happy" pos="ADJ">happy</instance>
</sentence></text>
</corpus>"""
KEY = """a bank%1:14:00::
b raise%2:30:01:: raise%2:38:00::
c interest_rate%1:21:00::
d zzyzx%1:15:00::
e happy%3:00:00::
"""
TASK7 = """<?xml version="1.0" encoding="utf8" ?>
<!DOCTYPE corpus SYSTEM "coarse-all-words.dtd">
<corpus lang="en"><text id="d001"><sentence id="d001.s001">
The
<instance id="t1" lemma="Happy" pos="a">Happy</instance>
<instance id="t2" lemma="bank" pos="n">bank</instance>
closed
.
</sentence></text></corpus>"""
TASK7_KEY = "d001 t1 Happy%3:00:00:: !! lemma=Happy#a\r\nd001 t2 bank%1:14:00:: bank%1:06:00:: !! bank%1:17:01::\r\n"


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in {"set.xml": UNIFIED, "set.key": KEY, "task7.xml": TASK7, "task7.key": TASK7_KEY}.items():
        (tmp_path / name).write_text(text)

    def run(*arguments, status=0):
        assert main(["evaluate", *map(str, arguments)]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in arguments else out

    return run


@pytest.mark.parametrize("mode", [[], ["--raw"]])
def test_scores_by_set_and_part_of_speech(evaluate, mode):
    scores = evaluate("set.xml", "set.key", "--method", "first-sense", "--json", *mode)["scores"]
    assert list(scores) == ["one", "two", "NOUN", "VERB", "ADJ", "all"]
    assert scores["all"] == pytest.approx({"instances": 5, "answered": 4, "precision": 75, "recall": 60, "f1": 200 / 3})
    assert [scores[name]["f1"] for name in ("one", "two", "NOUN", "VERB")] == pytest.approx([200 / 3, 200 / 3, 40, 100])


def test_raw_hides_the_lemmas(evaluate, tmp_path):
    (tmp_path / "set.xml").write_text(UNIFIED.replace(">happy<", ">sad<"))
    arguments = "set.xml", "set.key", "--method", "first-sense", "--json"
    assert [evaluate(*arguments, *mode)["scores"]["ADJ"]["f1"] for mode in ([], ["--raw"])] == [100, 0]


@pytest.mark.parametrize(("name", "line"), [("set", "a bank%1:17:01::"), ("task7", "d001 t1 happy%3:00:00::")])
def test_predictions_score_the_same_when_read_back(evaluate, tmp_path, name, line):
    direct = evaluate(f"{name}.xml", f"{name}.key", "--method", "first-sense", "--predictions", "out/mine.key")
    assert (tmp_path / "out/mine.key").read_text().splitlines()[0] == line
    assert evaluate(f"{name}.xml", f"{name}.key", "--answers", "out/mine.key") == direct


def test_task7_ignores_case_and_comments(evaluate):
    scores = evaluate("task7.xml", "task7.key", "--method", "first-sense", "--json")["scores"]
    assert (scores["ADJ"]["f1"], scores["NOUN"]["f1"]) == (100, 0)


def test_answers_earn_their_gold_share_and_unknown_ids_are_ignored(evaluate, tmp_path):
    (tmp_path / "theirs.key").write_text("\ufeffa bank%1:14:00:: bank%1:17:01::\r\n\r\nb\traise%2:38:00::\r\nz x%1\r\n")
    overall = evaluate("set.xml", "set.key", "--answers", "theirs.key", "--json")["scores"]["all"]
    assert (overall["answered"], overall["precision"], overall["recall"]) == (2, 75, 30)


def test_comparison_with_a_method_and_a_key_file(evaluate, tmp_path):
    (tmp_path / "theirs.key").write_text("a bank%1:14:00::\n")
    table = evaluate("set.xml", "set.key", "--method", "first-sense", "--compare", "theirs.key", "first-sense")
    assert [line.split() for line in table.splitlines()[-2:]] == [
        ["theirs.key", "33.33", "3", "1", "0.62"],
        ["first-sense", "66.67", "0", "0", "1"],
    ]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("set.xml missing.key", 2, "missing.key is not a file"),
        ("set.key set.xml", 1, "set.key is not well-formed XML"),
        ("set.xml task7.key", 1, "task7.key, line 1"),
        ("task7.xml set.key", 1, "set.key, line 1"),
        ("set.xml other.key", 1, "names z, which is not in set.xml"),
        ("twice.xml set.key", 1, "uses an instance id twice"),
        ("set.xml set.key --predictions set.key", 2, "would overwrite"),
        ("set.xml set.key --examples other.key --predictions other.key", 2, "would overwrite"),
        ("odd.xml set.key", 1, "declares an encoding that cannot be read"),
        ("set.xml set.key --compare nothing", 2, "is no method, folder or file"),
        ("set.xml set.key --answers set.key", 2, "takes the place of a method"),
    ],
)
def test_mistakes_get_one_line(evaluate, tmp_path, arguments, status, cause):
    (tmp_path / "other.key").write_text(KEY + "z bank%1:14:00::\n")
    (tmp_path / "twice.xml").write_text(UNIFIED.replace('<wf lemma="the"', '<wf id="a" lemma="the"'))
    (tmp_path / "odd.xml").write_text(UNIFIED.replace("UTF-8", "ANSI"))
    [line] = evaluate(*arguments.split(), "--method", "first-sense", status=status).splitlines()
    assert cause in line
    assert (tmp_path / "set.key").read_text() == KEY


@pytest.mark.parametrize("seed", range(10))
def test_mcnemar_is_the_exact_binomial_test(seed):
    rng = random.Random(seed)
    instances = [Instance(str(i), ("right",), "NOUN", "d") for i in range(200)]
    first, second = ({str(i): [rng.choice(["right", "wrong"])] for i in range(count)} for count in (200, 170))
    wins, losses, p_value = mcnemar(instances, first, second)
    assert wins - losses == round(2 * (score(instances, first).recall - score(instances, second).recall))
    assert p_value == pytest.approx(binomtest(wins, wins + losses).pvalue)


def test_calibration_error_weighs_bins_by_size():
    instances = [Instance(name, ("right",), "NOUN", "d") for name in "abcd"]
    answers = {"a": ["right"], "b": ["wrong"], "c": ["right"], "d": ["right"]}
    confidence = {"a": 0.5, "b": 0.5, "c": 1.0, "d": 0.2}
    assert calibration_error(instances, answers, confidence) == pytest.approx(0.8 / 4)
    assert calibration_error(instances, answers, {}) is None


def test_published_first_sense_scores(evaluate, wsd_data):
    data, gold = wsd_data / "raganato2017/ALL/ALL.data.xml", wsd_data / "raganato2017/ALL/ALL.gold.key.txt"
    scores = evaluate(data, gold, "--method", "first-sense", "--json")["scores"]
    published = {
        "senseval2": 66.8,
        "senseval3": 66.2,
        "semeval2007": 55.2,
        "semeval2013": 63.0,
        "semeval2015": 67.8,
        "all": 65.2,
    }
    assert {name: round(scores[name]["f1"], 1) for name in published} == published


def test_published_task7_baseline(evaluate, wsd_data):
    folder = wsd_data / "semeval2007-task7"
    files = folder / "eng-coarse-all-words.xml", folder / "dataset21.test.key"
    found = evaluate(*files, "--method", "first-sense", "--compare", folder / "fs_baseline.key", "--json")
    [baseline] = found["comparisons"].values()
    assert round(baseline["scores"]["all"]["f1"], 2) == 78.89
    assert round(found["scores"]["all"]["recall"], 2) == 79.37
