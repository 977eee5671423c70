"""Show the sense of each word of a text, with synonyms, confidence and runners-up."""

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
  shotgun-dist explain --json < article.txt"""
_TOP_K = 3
_WORTH_SHOWING = 0.005
_CAUSES = {
    "no_content_words": "has no content words",
    "not_english": "is not English. If it is, add --no-language-check",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", metavar="TEXT", help="default, or -: standard input, in UTF-8")
    parser.add_argument("--json", action="store_true", help="print a JSON array in place of the table")
    add_options(parser, "method", Settings)


def run(args: Namespace) -> int:
    settings, text = parsed_settings(args), _text(args.text)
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
        print(_table(words))
    if not words:
        cause = _CAUSES[result.documents["status"][0].as_py()]
        print(f"No word gets a sense: the text {cause}.", file=sys.stderr)
    elif meanings.hint:
        print(meanings.hint, file=sys.stderr)
    return 0


def _text(arguments: list[str]) -> str:
    if arguments not in ([], ["-"]):
        return " ".join(arguments)
    if not arguments and sys.stdin.isatty():
        raise UsageError("no text was given. Give it as an argument, or on standard input.")
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ShotgunError("standard input is not UTF-8. Convert it first, for example with iconv.") from None


def _table(words: list[dict[str, Any]]) -> str:
    rows = [("word", "sense key", "confidence", "meaning")]
    for word in words:
        rows.append(_row(printable(" ".join(word["text"].split())), word, word["confidence"]))
        rows += [
            _row("  or", other, other["probability"])
            for other in word["runners_up"]
            if other["probability"] >= _WORTH_SHOWING
        ]
    widths = [max(len(row[column]) for row in rows) + 2 for column in range(3)]
    room = max(30, shutil.get_terminal_size((120, 0)).columns - sum(widths))
    lines = (
        "".join(map(str.ljust, row, widths)) + ("\n" + " " * sum(widths)).join(textwrap.wrap(row[3], room))
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def _row(label: str, sense: dict[str, Any], chance: float | None) -> tuple[str, str, str, str]:
    synonyms = ", ".join(sense["synonyms"]).replace("_", " ")
    # Without a definition, the meaning is a description that has the synonyms in it.
    meaning = f"({synonyms}) {sense['meaning']}" if synonyms and sense["definition"] else sense["meaning"]
    return label, sense["sense_key"], "" if chance is None else f"{chance:.2f}", meaning
