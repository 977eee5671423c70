"""Rebuild the packaged lexicon or text model from NLTK's data."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

EXAMPLES = """examples:
  shotgun-dist build lexicon -o shotgun_dist/data/lexicon
  shotgun-dist build text -o shotgun_dist/data/text"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("part", choices=("lexicon", "text"))
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")


def run(args: Namespace) -> int:
    if args.part == "lexicon":
        from shotgun_dist.training.lexicon import build_lexicon

        build_lexicon(args.output)
    else:
        from shotgun_dist.lexicon import load_lexicon
        from shotgun_dist.training.text import build_text_model

        build_text_model(args.output, load_lexicon())
    return 0
