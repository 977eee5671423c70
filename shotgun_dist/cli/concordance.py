"""Show a word's uses in context, drawn from all through the corpus."""

import shutil
import sys
import unicodedata
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from shotgun_dist.cli import job_options
from shotgun_dist.cli.terminal import printable

if TYPE_CHECKING:
    from shotgun_dist.explore.concordance import Concordance, Line

EXAMPLES = """examples:
  shotgun-dist concordance senses/ bank
  shotgun-dist concordance senses/ bank --sense bank%1:17:01:: --limit 0
  shotgun-dist concordance senses/ oil --max-confidence 0.6 -o fixes.csv

exit status: 0 done; 1 failed; 2 wrong usage; 3 some lines were left out, as their input has moved or changed"""
SOME_LOST = 3
_LIMIT = 50
_WIDTH = 160  # where the output is no terminal
_LEAST_CONTEXT = 20
_ID_WIDTH = 14


def add_arguments(parser: ArgumentParser) -> None:
    job_options.add_job(parser, reads_input=True)
    add, whole_number = parser.add_argument, job_options.whole_number
    add("word", nargs="+", metavar="WORD", help="a word or multiword, in any form")
    add("--sense", metavar="KEY", help="only this sense: a key, a synset's name or your own label")
    add("--limit", type=whole_number, default=_LIMIT, metavar="N", help=f"lines to draw; 0 is all (default: {_LIMIT})")
    add("--seed", type=whole_number, default=0, metavar="N", help="another number draws other lines")
    add("-o", "--output", type=job_options.csv_name, metavar="FILE.csv", help="write an examples file, to correct")
    job_options.add_filters(parser)


def run(args: Namespace) -> int:
    from shotgun_dist.explore import targets
    from shotgun_dist.explore.concordance import Concordance, as_rows
    from shotgun_dist.lexicon import load_lexicon
    from shotgun_dist.lexicon.meanings import Meanings

    job, meanings, word = job_options.open_job(args), Meanings.installed(load_lexicon()), " ".join(args.word)
    sources, storage = job_options.open_sources(args, job), job_options.storage_options(args)
    target = args.output and targets.find_target(job, args.output, storage, sources.files_now())
    found = Concordance.find(job, word, args.sense, job_options.parsed_filters(args, job), meanings.lexicon)
    meaning = meanings.of_keys(key for (_, key), _ in found.senses.most_common())
    lines = found.lines(sources, args.limit or None, args.seed)
    if target:
        targets.write_spreadsheet(target, as_rows(lines, job.kept_columns, meaning))
    elif found.senses:
        _print(lines, meaning, max(len(lemma) for lemma, _ in found.senses))
    sys.stdout.flush()
    sources.warn_of_changes()
    for note in filter(None, [*_notes(found, word, args.limit), meanings.hint if found.senses else None]):
        print(printable(note), file=sys.stderr)
    return SOME_LOST if found.lost else 0


def _notes(found: "Concordance", word: str, limit: int) -> Iterator[str]:
    if not found.senses:
        yield f"No such use of {word!r} was found. `shotgun-dist senses` shows what the job has."
    elif 0 < limit < found.senses.total():
        yield f"These are {limit:,} of {found.senses.total():,} uses. --limit 0 gives all."
    for lemma, uses in found.also.most_common():
        yield f"{word!r} is also a form of {lemma.replace('_', ' ')!r}, which has {uses:,} more."
    for cause, _ in found.lost.most_common(1):
        yield f"{found.lost.total():,} lines were left out: {cause}"


def _print(lines: Iterable["Line"], meanings: dict[str, str], word_width: int) -> None:
    """The words stand below each other. Then comes what each sense that was shown means."""
    key_width, width = max(map(len, meanings)), shutil.get_terminal_size((_WIDTH, 0)).columns
    id_width = _ID_WIDTH if width >= 110 else 0
    room = max(width - key_width - id_width - len("  ") - len("  0.00  ") - 1, 2 * _LEAST_CONTEXT + word_width)
    left_width = (room - word_width) // 2
    bold, normal = ("\x1b[1m", "\x1b[0m") if sys.stdout.isatty() else ("", "")
    shown = set()
    for row, quote in lines:
        before, word, after = quote.surroundings()
        left = _fitted(before[::-1], left_width)[::-1]
        right = _fitted(word + after, room - left_width)
        confidence = "    " if row["confidence"] is None else f"{row['confidence']:.2f}"
        doc_id = " ".join(row["doc_id"].split())
        doc_id = "" if not id_width else doc_id if len(doc_id) <= id_width else "…" + doc_id[1 - id_width :]
        about = printable(f"{row['sense_key']:{key_width}}  {confidence}  {doc_id}").rstrip()
        print(f"{left}{bold}{right[: len(word)]}{normal}{right[len(word) :]}  {about}")
        shown.add(row["sense_key"])
    print("", *(printable(f"{key:{key_width}}  {meanings[key]}") for key in meanings if key in shown), sep="\n")


def _fitted(text: str, width: int) -> str:
    """The beginning of the text, cut or padded to so many columns of a terminal."""
    fitted = []
    for char in text:
        if unicodedata.bidirectional(char) in ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"):
            char = " "  # It would turn the rest of the line round.
        columns = (
            0 if unicodedata.category(char) in ("Mn", "Me", "Cf") else 1 + (unicodedata.east_asian_width(char) in "WF")
        )
        if columns > width:
            break
        fitted.append(char)
        width -= columns
    return "".join(fitted) + " " * width
