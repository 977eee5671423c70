"""Show the sense of each word of a text, with synonyms, confidence and runners-up, or all the senses of one."""

import json
import shutil
import sys
import textwrap
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from shotgun_dist.cli.options import add_options, parsed_settings
from shotgun_dist.cli.terminal import printable
from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.settings import Settings

EXAMPLES = """examples:
  shotgun-dist explain "The bank lends money."
  shotgun-dist explain "We sat on the bank." --word bank
  shotgun-dist explain --json < article.txt"""
_Row = tuple[str, str, str, str]
_TOP_K = 3
_WORTH_SHOWING = 0.005
_CAUSES = {
    "no_content_words": "has no content words",
    "not_english": "is not English. If it is, add --no-language-check",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", metavar="TEXT", help="default, or -: standard input, in UTF-8")
    parser.add_argument("--word", help="list all senses of this word or multiword of the text, with their chances")
    parser.add_argument("--pos", help="with --word: only the senses of NOUN, VERB, ADJ or ADV")
    parser.add_argument("--occurrence", type=int, metavar="N", help="with --word: its Nth use in the text")
    parser.add_argument("--json", action="store_true", help="print a JSON array in place of the table")
    add_options(parser, "method", Settings)


def run(args: Namespace) -> int:
    if args.word is None and (args.pos is not None or args.occurrence is not None):
        raise UsageError("--pos and --occurrence apply to one word. Name it with --word.")
    explain = _explain_text if args.word is None else _explain_word
    explain(parsed_settings(args), _text(args.text), args)
    return 0


def _explain_word(settings: Settings, text: str, args: Namespace) -> None:
    from shotgun_dist.annotator import load_pipeline
    from shotgun_dist.annotator.explanation import explain_senses
    from shotgun_dist.annotator.ranking import rank_senses
    from shotgun_dist.lexicon.meanings import Meanings

    pipeline = load_pipeline(settings)
    ranking = rank_senses(pipeline, text, args.word, args.pos, args.occurrence)
    meanings = Meanings.installed(pipeline.lexicon)
    senses = explain_senses(ranking, meanings)
    if args.json:
        place = {name: getattr(ranking, name) for name in ("start_char", "end_char", "text")}
        print(json.dumps([place | sense for sense in senses], indent=2))
    elif senses:
        rows = [_row(sense["pos"] or "", sense, sense["probability"]) for sense in senses]
        print(_table([("pos", "sense key", "chance", "meaning"), *rows]))
    notes = [ranking.note, meanings.hint if senses else None]
    if ranking.occurrences > 1 and args.occurrence is None:
        uses = f"{ranking.occurrences} uses. Choose another with --occurrence"
        notes.insert(0, f"This is {ranking.text!r} at character {ranking.start_char}, one of {uses}.")
    sys.stdout.flush()
    for note in filter(None, notes):
        print(printable(note), file=sys.stderr)


def _explain_text(settings: Settings, text: str, args: Namespace) -> None:
    from shotgun_dist.annotator import load_pipeline
    from shotgun_dist.annotator.explanation import explain
    from shotgun_dist.lexicon.meanings import Meanings
    from shotgun_dist.methods import find_method

    if settings.top_k is None and find_method(settings).takes("top_k"):
        settings = replace(settings, top_k=_TOP_K)
    pipeline = load_pipeline(settings)
    result, meanings = pipeline.annotate_documents([text]), Meanings.installed(pipeline.lexicon)
    words = explain(result.annotations, meanings)
    if args.json:
        print(json.dumps(words, indent=2))
    elif words:
        print(_table(_word_rows(words)))
    if not words:
        cause = _CAUSES[result.documents["status"][0].as_py()]
        print(f"No word gets a sense: the text {cause}.", file=sys.stderr)
    elif meanings.hint:
        print(meanings.hint, file=sys.stderr)


def _text(arguments: list[str]) -> str:
    if arguments not in ([], ["-"]):
        return " ".join(arguments)
    if not arguments and sys.stdin.isatty():
        raise UsageError("no text was given. Give it as an argument, or on standard input.")
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ShotgunError("standard input is not UTF-8. Convert it first, for example with iconv.") from None


def _word_rows(words: list[dict[str, Any]]) -> list[_Row]:
    rows = [("word", "sense key", "confidence", "meaning")]
    for word in words:
        rows.append(_row(printable(" ".join(word["text"].split())), word, word["confidence"]))
        rows += [
            _row("  or", other, other["probability"])
            for other in word["runners_up"]
            if other["probability"] >= _WORTH_SHOWING
        ]
    return rows


def _table(rows: list[_Row]) -> str:
    widths = [max(len(row[column]) for row in rows) + 2 for column in range(3)]
    room = max(30, shutil.get_terminal_size((120, 0)).columns - sum(widths))
    lines = (
        "".join(map(str.ljust, row, widths)) + ("\n" + " " * sum(widths)).join(textwrap.wrap(row[3], room))
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def _row(label: str, sense: dict[str, Any], chance: float | None) -> _Row:
    synonyms = ", ".join(sense["synonyms"]).replace("_", " ")
    # Without a definition, the meaning is a description that has the synonyms in it.
    meaning = f"({synonyms}) {sense['meaning']}" if synonyms and sense["definition"] else sense["meaning"]
    return label, printable(sense["sense_key"]), "" if chance is None else f"{chance:.2f}", printable(meaning)
