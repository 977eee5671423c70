"""Fine-tune an encoder and sense vectors, as for the `context` and `fast` methods."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from shotgun_dist.errors import ShotgunError, UsageError

EXAMPLES = """examples:
  shotgun-dist train context -o my-model
  shotgun-dist train context -o my-model --corpus own.data.xml own.gold.key.txt

Run the same command again to resume it."""


def add_arguments(parser: ArgumentParser) -> None:
    add, pair = parser.add_argument, ("DATA.xml", "GOLD.key")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the model's folder")
    add("--corpus", type=Path, nargs=2, default=(), metavar=pair, help="learn from this in place of SemCor")
    add("--glosses", type=Path, nargs="+", default=(), metavar="FILE", help="also learn from these tagged glosses")
    add("--development", type=Path, nargs=2, default=(), metavar=pair, help="also calibrate on this")
    add(
        "--encoder",
        default="sentence-transformers/all-MiniLM-L6-v2",
        help="a hub name or folder (default: %(default)s)",
    )
    add("--teacher", nargs="+", default=(), metavar="NAME", help="larger encoders to learn from; these want a GPU")
    add("--text", type=Path, nargs="+", default=(), metavar="FILE", help="also distil on this plain text")
    add("--epochs", type=int, default=3, metavar="N", help="of fine-tuning (default: %(default)s)")
    add("--distil-epochs", type=int, default=2, metavar="N", help="of distilling (default: %(default)s)")
    add("--wordnet-share", type=float, default=1.0, metavar="X", help="use only this share of WordNet's glosses")
    add("--seed", type=int, default=0, metavar="N")
    add("--checkpoints", type=Path, metavar="DIR", help="keep checkpoints here, also after the run")


def run(args: Namespace) -> int:
    if min(args.epochs, args.distil_epochs) < 1 or args.seed < 0 or not 0 < args.wordnet_share <= 1:
        raise UsageError("give at least 1 epoch, a seed from 0, and a --wordnet-share above 0 and at most 1.")
    try:
        from shotgun_dist.training.context.recipe import Recipe, train_context
    except ModuleNotFoundError as error:
        raise ShotgunError(f"training needs {error.name}. Install shotgun-dist with its `train` extra.") from None

    logging.getLogger("shotgun_dist").setLevel(logging.INFO)  # Hours of silence would look like a hang.
    recipe = Recipe(
        encoder=args.encoder,
        teachers=tuple(args.teacher),
        epochs=args.epochs,
        distil_epochs=args.distil_epochs,
        seed=args.seed,
        wordnet_share=args.wordnet_share,
        corpus=tuple(args.corpus),
        development=tuple(args.development),
        glosses=tuple(args.glosses),
        texts=tuple(args.text),
    )
    train_context(recipe, args.output, args.checkpoints)
    print(f"The model is ready. Use it with --model {args.output}")
    return 0
