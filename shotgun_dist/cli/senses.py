"""Count the senses of some words, or of the commonest, in a job's output."""

import shutil
import sys
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from shotgun_dist.cli import job_options
from shotgun_dist.cli.terminal import printable

if TYPE_CHECKING:
    from shotgun_dist.explore.senses import Lookup, WordSenses

EXAMPLES = """examples:
  shotgun-dist senses senses/
  shotgun-dist senses senses/ interest "interest rate" --by year
  shotgun-dist senses senses/ --top 0 --min-confidence 0.7 -o counts.csv"""
_TOP = 20
_MULTIWORDS = 6
_SENSES_BY_VALUE = 10
_VALUE_WIDTH = 40


def add_arguments(parser: ArgumentParser) -> None:
    job_options.add_job(parser, reads_input=False)
    add = parser.add_argument
    words = add("words", nargs="+", metavar="WORD", help="in any form; quote a multiword (default: the commonest)")
    words.required = False  # With nargs="*", argparse would refuse words that follow an option.
    add("--by", metavar="COLUMN", help="also count for each value of a kept column, or of source or doc_id")
    top = f"without WORD: how many; 0 is all (default: {_TOP})"
    add("--top", type=job_options.whole_number, default=_TOP, metavar="N", help=top)
    add("-o", "--output", type=job_options.csv_name, metavar="FILE.csv", help="write a table in place of printing")
    job_options.add_filters(parser)


def run(args: Namespace) -> int:
    from shotgun_dist.explore import senses, targets
    from shotgun_dist.lexicon import load_lexicon
    from shotgun_dist.lexicon.meanings import Meanings

    job, meanings = job_options.open_job(args), Meanings.installed(load_lexicon())
    filters, by = job_options.parsed_filters(args, job), args.by and job.document_column(args.by)
    target = args.output and targets.find_target(job, args.output, job_options.storage_options(args))
    if args.words:
        words, lookups = senses.look_up(job, args.words, meanings, filters, by)
    else:
        words, lookups = senses.commonest(job, args.top or None, meanings, filters, by), []
    if target:
        targets.write_spreadsheet(target, senses.as_rows(words, args.by))
    elif words:
        print("\n\n".join("\n".join(map(printable, _lines(word, args.by))) for word in words))
    pointers = [_pointer(lookup) for lookup in lookups if lookup.multiwords]
    if pointers:
        print("", *map(printable, pointers), sep="\n", flush=True)
    notes = [f"The job has no annotation of {lookup.word!r}." for lookup in lookups if not lookup.lemmas]
    if not args.words and not words:
        notes.append("No annotation was found.")
    elif not args.words and len(words) == args.top:
        shown = "This is the commonest word" if args.top == 1 else f"These are the {args.top:,} commonest words"
        notes.append(f"{shown}. Name others, or give --top.")
    sys.stdout.flush()
    for note in filter(None, [*notes, meanings.hint if words else None]):
        print(note, file=sys.stderr)
    return 0


def _pointer(lookup: "Lookup") -> str:
    shown = [f"{lemma.replace('_', ' ')} ({uses:,})" for lemma, uses in lookup.multiwords[:_MULTIWORDS]]
    more = len(lookup.multiwords) - len(shown)
    return f"Counted apart from {lookup.word}: {', '.join(shown)}{f' and {more} more' if more else ''}."


def _lines(word: "WordSenses", by: str | None) -> Iterator[str]:
    left_out = f", and {word.left_out:,} that the options leave out" if word.left_out else ""
    yield f"{word.lemma.replace('_', ' ')}: {word.uses:,} use{'s' * (word.uses != 1)}{left_out}"
    if not word.senses:
        return
    rows = [("#", "count", "share", "confidence", "pos", "sense key")]
    for number, sense in enumerate(word.senses, 1):
        confidence = "" if sense.confidence is None else f"{sense.confidence:.2f}"
        share = _percent(sense.uses, word.uses)
        rows.append((str(number), f"{sense.uses:,}", share, confidence, sense.pos.lower(), sense.key))
    for start, meaning in zip(_aligned(rows, ">>>><<"), ["meaning", *(s.meaning for s in word.senses)], strict=True):
        room = max(30, shutil.get_terminal_size((sys.maxsize, 0)).columns - len(start) - 2)
        for number, part in enumerate(textwrap.wrap(meaning, room)):
            yield f"{' ' * len(start) if number else start}  {part}"
    if by:
        yield ""
        yield from _by_value(word, by)


def _by_value(word: "WordSenses", by: str) -> Iterator[str]:
    """The share of each of the commonest senses, known by its number."""
    shown = word.senses[:_SENSES_BY_VALUE]
    rest = ["others"] * (len(shown) < len(word.senses))
    rows = [(by, "uses", *(f"#{number}" for number in range(1, len(shown) + 1)), *rest)]
    for value, senses in word.by_value.items():
        uses = {(sense.key, sense.pos): sense.uses for sense in senses}
        total, counts = sum(uses.values()), [uses.get((sense.key, sense.pos), 0) for sense in shown]
        shares = [_percent(count, total) for count in counts + [total - sum(counts)] * len(rest)]
        label = "(none)" if value is None else " ".join(value.split())
        rows.append((label if len(label) <= _VALUE_WIDTH else "…" + label[1 - _VALUE_WIDTH :], f"{total:,}", *shares))
    return _aligned(rows, "<" + ">" * (len(rows[0]) - 1))


def _aligned(rows: Sequence[Sequence[str]], sides: str) -> Iterator[str]:
    """A column that is empty below its heading is left out."""
    columns = [(at, max(map(len, cells))) for at, cells in enumerate(zip(*rows, strict=True)) if any(cells[1:])]
    return ("".join(f"  {row[at]:{sides[at]}{width}}" for at, width in columns) for row in rows)


def _percent(count: int, total: int) -> str:
    return "<1%" if 0 < count < total / 200 else f"{count / total:.0%}"
