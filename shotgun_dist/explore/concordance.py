"""A word's uses in context, drawn from all through the corpus: the work of `concordance`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Any, NamedTuple

import numpy as np

from shotgun_dist.corpus.parts import free_names
from shotgun_dist.errors import UsageError
from shotgun_dist.explore import quotes
from shotgun_dist.explore.job import Chunk, Job, Row, plain
from shotgun_dist.explore.quotes import Quote, quote
from shotgun_dist.explore.selection import Filters, among, possible_lemmas, rows_where
from shotgun_dist.explore.sources import InputLost, Rereader, Sources
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.lexicon.meanings import OWN_PREFIX
from shotgun_dist.marked import write_marked

_SHOWN = ["confidence", "lemma", "pos", "doc_id", "source", "position", "start_char"]
_REACH = 600  # characters on each side of the word; few sentences are longer
_ROWS_AT_ONCE = 2000


class Line(NamedTuple):
    row: Row  # the annotation, with the list `kept` of its document's kept columns
    quote: Quote


class _Tally(NamedTuple):
    """A chunk's uses that pass the filters, by lemma and sense key."""

    shard: str
    group: int
    uses: Counter[tuple[str, str]]


@dataclass
class Concordance:
    """Counts the uses when it is made, and reads them when `lines` is called."""

    job: Job
    filters: Filters
    senses: Counter[tuple[str, str]]  # the uses to draw from, by lemma and sense key
    also: Counter[str]  # the uses of other lemmas of which the word is a form
    _tallies: list[_Tally]
    lost: Counter[str] = field(default_factory=Counter)  # lines that could not be read, by the cause

    @classmethod
    def find(cls, job: Job, word: str, sense: str | None, filters: Filters, lexicon: Lexicon) -> "Concordance":
        """A word that is a lemma of the job stands for that lemma alone, unless `sense` is of another."""
        lemmas = possible_lemmas(word, lexicon)
        keys = _keys_named(sense, lemmas, lexicon) if sense else None

        def tally(chunk: Chunk) -> _Tally:
            rows = rows_where(chunk, "lemma", among(lemmas))
            return _Tally(chunk.shard, chunk.group, Counter(_senses(chunk, rows[filters.passed(job, chunk, rows)])))

        tallies = [tally for tally in job.scan(tally) if tally.uses]
        senses: Counter[tuple[str, str]] = Counter()
        uses: Counter[str] = Counter()
        for (lemma, key), count in (item for tally in tallies for item in tally.uses.items()):
            if keys is None or key in keys:
                senses[lemma, key] += count
                uses[lemma] += count
        if lemmas[0] not in uses:
            return cls(job, filters, senses, Counter(), tallies)
        del uses[lemmas[0]]
        return cls(job, filters, Counter({s: n for s, n in senses.items() if s[0] == lemmas[0]}), uses, tallies)

    def lines(self, sources: Sources, limit: int | None, seed: int = 0) -> Iterator[Line]:
        """In the corpus's order. Lines whose input is lost are counted in `lost`; if all are, that is an error."""
        rows, shown = self._rows(limit, seed), 0
        with Rereader(sources) as reader:
            while batch := list(islice(rows, _ROWS_AT_ONCE)):
                for source, group in groupby(batch, lambda row: row["source"]):
                    listed = list(group)
                    try:
                        yield from map(Line, listed, quote(reader, source, listed, _REACH))
                        shown += len(listed)
                    except InputLost as error:
                        self.lost[str(error)] += len(listed)
        if self.lost and not shown:
            raise InputLost(next(iter(self.lost)))

    def _rows(self, limit: int | None, seed: int) -> Iterator[Row]:
        counts = [sum(tally.uses[sense] for sense in self.senses) for tally in self._tallies]
        wanted = {
            (tally.shard, tally.group): drawn
            for tally, drawn in zip(self._tallies, _draw(counts, limit, seed), strict=True)
            if len(drawn)
        }
        lemmas = [lemma for lemma, _ in self.senses]

        def read(chunk: Chunk) -> Any:
            if (drawn := wanted.get((chunk.shard, chunk.group))) is None:
                return None
            rows = rows_where(chunk, "lemma", among(lemmas))
            rows = rows[self.filters.passed(self.job, chunk, rows)]
            rows = rows[[sense in self.senses for sense in _senses(chunk, rows)]][drawn]
            kept = [chunk.of_documents(name, rows).to_pylist() for name in self.job.kept_columns]
            return plain(chunk.read({"sense_key", *_SHOWN, *quotes.COLUMNS}).take(rows)), kept

        for table, kept in filter(None, self.job.scan(read, list(dict.fromkeys(shard for shard, _ in wanted)))):
            for at, row in enumerate(table.to_pylist()):
                yield row | {"kept": [column[at] for column in kept]}


def as_rows(lines: Iterable[Line], kept_columns: Sequence[str], meanings: dict[str, str]) -> Iterator[Sequence[Any]]:
    """A header, then a row for each line: an examples file."""
    header = ["line", "text", "sense", "meaning", *_SHOWN]
    yield header + free_names(kept_columns, header)
    for number, (row, quoted) in enumerate(lines, 1):
        sentence = quoted.sentence()
        text = write_marked(*(sentence if sentence.before or sentence.after else quoted.surroundings()))
        row["confidence"] = row["confidence"] and round(row["confidence"], 4)
        yield number, text, row["sense_key"], meanings[row["sense_key"]], *(row[name] for name in _SHOWN), *row["kept"]


def _draw(counts: list[int], limit: int | None, seed: int) -> Sequence[Any]:
    """Which of each chunk's uses to show: one at random from each of `limit` equal stretches of them all."""
    total = sum(counts)
    if limit is None or limit >= total:
        return [range(count) for count in counts]
    bounds = np.arange(limit + 1) * total // limit
    drawn, ends = np.random.default_rng(seed).integers(bounds[:-1], bounds[1:]), np.cumsum(counts)
    return [
        own - first for own, first in zip(np.split(drawn, drawn.searchsorted(ends[:-1])), ends - counts, strict=True)
    ]


def _senses(chunk: Chunk, rows: np.ndarray) -> Iterable[tuple[str, str]]:
    if not len(rows):
        return ()
    return zip(
        *(chunk.column(name).take(rows).dictionary_decode().to_pylist() for name in ("lemma", "sense_key")), strict=True
    )


def _keys_named(sense: str, lemmas: list[str], lexicon: Lexicon) -> set[str]:
    """From a sense key, a synset's name or id, or the user's own label."""
    if sense.startswith(OWN_PREFIX):
        return {sense}
    entries = np.flatnonzero(among(lemmas)(lexicon.lemmas).to_numpy(zero_copy_only=False))
    senses = lexicon.senses_of(entries).values
    keys, synsets = lexicon.sense_keys.take(senses).to_pylist(), lexicon.sense_synset[senses]
    names = zip(
        keys, lexicon.synset_names.take(synsets).to_pylist(), lexicon.synset_ids.take(synsets).to_pylist(), strict=True
    )
    if named := {known[0] for known in names if sense.lower() in known}:
        return named
    raise UsageError(f"{sense!r} is not a sense of {lemmas[0]!r}. `shotgun-dist senses` lists those that the job has.")
