"""Which senses of some words a corpus uses, and how often: the work of `senses`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.corpus.parts import free_names
from shotgun_dist.explore.counts import SENSE, count_senses, sum_by
from shotgun_dist.explore.job import Job
from shotgun_dist.explore.selection import Filters, among, holding, possible_lemmas
from shotgun_dist.lexicon.meanings import OWN_PREFIX, Meanings


class SenseCount(NamedTuple):
    key: str
    pos: str
    meaning: str
    uses: int
    confidence: float | None  # the mean


@dataclass
class WordSenses:
    """A lemma in all its parts of speech."""

    lemma: str
    senses: list[SenseCount]  # commonest first
    left_out: int  # uses that did not pass the filters
    by_value: dict[str | None, list[SenseCount]] = field(default_factory=dict)  # in order of value

    @property
    def uses(self) -> int:
        return sum(sense.uses for sense in self.senses)


class Lookup(NamedTuple):
    """What became of a word that the user asked for."""

    word: str
    lemmas: list[str]  # those that the job has
    multiwords: list[tuple[str, int]]  # that hold it, commonest first, with their uses


def look_up(
    job: Job, words: Sequence[str], meanings: Meanings, filters: Filters, by: str | None = None
) -> tuple[list[WordSenses], list[Lookup]]:
    possible = {word: possible_lemmas(word, meanings.lexicon) for word in words}
    every_key = meanings.lexicon.sense_keys
    pattern = holding(lemma for lemmas in possible.values() for lemma in lemmas)
    in_wordnet = among(every_key.filter(pc.match_substring_regex(every_key, pattern)).to_pylist())
    counts = count_senses(job, lambda keys: pc.or_(in_wordnet(keys), pc.starts_with(keys, OWN_PREFIX)), filters, by)
    uses = uses_by_lemma(counts)
    lookups = []
    for word, lemmas in possible.items():
        holds = re.compile(holding(lemmas)).search
        multiwords = [(other, count) for other, count in (+uses).most_common() if other not in lemmas and holds(other)]
        lookups.append(Lookup(word, [lemma for lemma in lemmas if lemma in uses], multiwords))
    found = list(dict.fromkeys(lemma for lookup in lookups for lemma in lookup.lemmas))
    return describe(counts, found, meanings), lookups


def commonest(job: Job, top: int | None, meanings: Meanings, filters: Filters, by: str | None) -> list[WordSenses]:
    counts = count_senses(job, None, filters)
    lemmas = [lemma for lemma, _ in (+uses_by_lemma(counts)).most_common(top)]
    if by:
        keys = counts["sense_key"].filter(among(lemmas)(counts["lemma"]))
        counts = count_senses(job, among(keys.to_pylist()), filters, by)
    return describe(counts, lemmas, meanings)


def uses_by_lemma(counts: pa.Table) -> Counter[str]:
    """In order of lemma, which decides among equally common ones."""
    totals = sum_by(counts.select(["lemma", "count"]), ["lemma"]).sort_by("lemma")
    return Counter(dict(zip(*totals.to_pydict().values(), strict=True)))


def describe(counts: pa.Table, lemmas: list[str], meanings: Meanings) -> list[WordSenses]:
    """These lemmas' rows of what `count_senses` gave, with their meanings."""
    counts = counts.filter(among(lemmas)(counts["lemma"]))
    meaning = meanings.of_keys(pc.unique(counts["sense_key"]).to_pylist())

    def senses(table: pa.Table) -> Iterator[tuple[dict[str, Any], SenseCount]]:
        for row in table.sort_by([("count", "descending"), ("sense_key", "ascending")]).to_pylist():
            mean = row["confidence_sum"] / row["rated"] if row["rated"] else None
            yield row, SenseCount(row["sense_key"], row["pos"], meaning[row["sense_key"]], row["count"], mean)

    words = {lemma: WordSenses(lemma, [], 0) for lemma in lemmas}
    by_value = "value" in counts.column_names
    for row, sense in senses(sum_by(counts.drop_columns("value"), SENSE) if by_value else counts):
        words[row["lemma"]].senses += [sense] if sense.uses else []
        words[row["lemma"]].left_out += row["left_out"]
    if by_value:
        groups: dict[tuple[str, str | None], list[SenseCount]] = defaultdict(list)
        for row, sense in senses(counts.filter(pc.field("count") > 0)):
            groups[row["lemma"], row["value"]].append(sense)
        for lemma, value in sorted(groups, key=lambda group: _in_natural_order(group[1])):
            words[lemma].by_value[value] = groups[lemma, value]
    return list(words.values())


def as_rows(words: Sequence[WordSenses], by: str | None) -> Iterator[Sequence[Any]]:
    """A header, then a row for each sense and value. Shares sum to 1 over a lemma's rows of one value."""
    header = ["pos", "lemma", "sense_key", "meaning", "count", "share", "confidence"]
    yield header + free_names([by] if by else [], header)
    for word in words:
        for value, senses in (word.by_value if by else {None: word.senses}).items():
            total = sum(sense.uses for sense in senses)
            for key, pos, meaning, uses, confidence in senses:
                figures = uses, round(uses / total, 8), confidence and round(confidence, 4)
                yield pos, word.lemma, key, meaning, *figures, *([value] if by else [])


def _in_natural_order(value: str | None) -> tuple[int, float, list[str]]:
    """Numbers by size, then text with its numbers by size (ch2 before ch10), then no value."""
    if value is None:
        return 2, 0, []
    if re.fullmatch(r"-?\d+(\.\d+)?", value):
        return 0, float(value), [value]
    return 1, 0, [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", value)]
