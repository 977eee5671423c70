import random

import pytest

from shotgun_dist.marked import guard_cell, read_marked, unguard_cell, write_marked


def test_any_context_comes_back_unchanged():
    rng = random.Random(0)
    for _ in range(5000):
        before, after = ("".join(rng.choices("[[]]\\\\ a'=-+@\n", k=rng.randrange(7))) for _ in range(2))
        word = rng.choice(["bank", "'s", "interest rate", "a[b]c", "a]]b[[c"])
        cell = guard_cell(write_marked(before, word, after + "x"))
        assert cell.lstrip()[0] not in "=+-@"
        assert read_marked(unguard_cell(cell)) == (before + word + after + "x", [(len(before), len(before + word))])


@pytest.mark.parametrize(
    ("parts", "written"),
    [
        (("It", "'s", " late."), "It[['s]] late."),
        (("A [", "bank", "] C:\\x"), "A [[[bank]]] C:\\x"),
        (("[[wiki]] ", "page", ""), "[\\[wiki]\\] [[page]]"),
        (("", "Thanks", " "), "[[Thanks]]."),
    ],
)
def test_what_is_written_is_one_word_in_context(parts, written):
    assert write_marked(*parts) == written
    assert read_marked(written).words == [parts[1]] and not read_marked(written).is_rule


@pytest.mark.parametrize(
    ("marked", "words", "is_rule"),
    [(" [[ model ]] ", ["model"], True), ("no [[mark", [], False), ("[[]]", [], False), ("[[a [[b]]", ["b"], False)],
)
def test_what_people_type(marked, words, is_rule):
    assert (read_marked(marked).words, read_marked(marked).is_rule) == (words, is_rule)


def test_a_split_verbs_particle_is_found_marked_or_not():
    assert read_marked("Off we [[turned]] the offer off.").particle("turn_off") == (24, 27)
    assert read_marked("[[Turn]] the off switch [[off]].").particle("turn_off") == (20, 23)
    assert read_marked("We [[turned]] left, a turn.").particle("turn_off") is None
    assert read_marked("We [[turned]] left, a turn.").particle("turn") is None


@pytest.mark.parametrize(
    ("cell", "guarded"), [("=1+1", "'=1+1"), ("'@a", "''@a"), ("'Tis", "'Tis"), ("-1.5", "-1.5"), ("-1-1", "'-1-1")]
)
def test_guards(cell, guarded):
    assert (guard_cell(cell), unguard_cell(guarded)) == (guarded, cell)
