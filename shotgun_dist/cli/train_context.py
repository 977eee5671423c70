"""Train a model like that of the `context` and `fast` methods, or go on from one."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from shotgun_dist.errors import ShotgunError, UsageError

EXAMPLES = """examples:
  shotgun-dist train context -o my-model --from builtin --corpus own.data.xml own.gold.key.txt
  shotgun-dist train context -o my-model

Run the same command again to resume it."""
_ENCODER, _EPOCHS = "sentence-transformers/all-MiniLM-L6-v2", 3


def add_arguments(parser: ArgumentParser) -> None:
    add, pair = parser.add_argument, ("DATA.xml", "GOLD.key")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the model's folder")
    add("--from", dest="start", metavar="MODEL|builtin", help="go on from this model, and not from pretrained encoders")
    add(
        "--corpus", type=Path, nargs=2, default=(), metavar=pair, help="learn from this; beside SemCor only with --from"
    )
    add("--masc", type=Path, nargs=2, default=(), metavar=pair, help="with --from, also learn from MASC's senses")
    add("--glosses", type=Path, nargs="+", default=(), metavar="FILE", help="also learn from these tagged glosses")
    add("--development", type=Path, nargs=2, action="append", default=[], metavar=pair, help="also calibrate on this")
    add("--treebank", type=Path, nargs="+", default=(), metavar="FILE", help="and on these CoNLL-U files' names")
    labelled = ("LABELS.jsonl", "DIR")
    add("--spot-checks", type=Path, nargs=2, default=(), metavar=labelled, help="fit the confidence to these words too")
    add("--encoder", help=f"a hub name or folder (default: {_ENCODER})")
    add("--teacher", nargs="+", default=(), metavar="NAME", help="larger encoders to learn from; these want a GPU")
    add("--text", type=Path, nargs="+", default=(), metavar="FILE", help="also distil on this plain text")
    add("--epochs", type=int, metavar="N", help=f"of fine-tuning (default: {_EPOCHS})")
    add("--distil-epochs", type=int, default=2, metavar="N", help="of distilling (default: %(default)s)")
    add(
        "--wordnet-share", type=float, default=1.0, metavar="X", help="for a trial: this share of all text but --corpus"
    )
    add("--seed", type=int, default=0, metavar="N")
    add("--checkpoints", type=Path, metavar="DIR", help="keep checkpoints here, also after the run")


def run(args: Namespace) -> int:
    epochs = _EPOCHS if args.epochs is None else args.epochs
    if min(epochs, args.distil_epochs) < 1 or args.seed < 0 or not 0 < args.wordnet_share <= 1:
        raise UsageError("give at least 1 epoch, a seed from 0, and a --wordnet-share above 0 and at most 1.")
    if args.masc and args.start is None:
        raise UsageError("--masc needs --from, whose model screens its labels. Add that, or leave this out.")
    if args.start is not None and (args.encoder or args.teacher or args.epochs):
        raise UsageError("with --from, that model is the teacher. Leave out --encoder, --teacher and --epochs.")
    try:
        from shotgun_dist.training.context.run import train_context
    except ModuleNotFoundError as error:
        raise ShotgunError(f"training needs {error.name}. Install shotgun-dist with its `train` extra.") from None
    from shotgun_dist.lexicon import load_lexicon
    from shotgun_dist.methods.context import BUILT_IN
    from shotgun_dist.training.context.options import TrainingOptions

    logging.getLogger("shotgun_dist").setLevel(logging.INFO)  # Hours of silence would look like a hang.
    start = None
    if args.start is not None:
        start = BUILT_IN if args.start == "builtin" else Path(args.start)
    options = TrainingOptions(
        start=start,
        encoder=args.encoder or _ENCODER,
        teachers=tuple(args.teacher),
        epochs=epochs,
        distil_epochs=args.distil_epochs,
        seed=args.seed,
        wordnet_share=args.wordnet_share,
        corpus=args.corpus,
        masc=args.masc,
        development=args.development,
        treebanks=args.treebank,
        spot_checks=args.spot_checks,
        glosses=args.glosses,
        texts=args.text,
    )
    train_context(options, args.output, load_lexicon(), args.checkpoints)
    print(f"The model is ready. Use it with --model {args.output}")
    return 0
