"""Train IMS, a linear SVM per word type, on SemCor or your own annotated corpus."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from shotgun_dist.errors import UsageError

EXAMPLES = """examples:
  shotgun-dist train ims -o ims --semantic pr,ssyn,dom
  shotgun-dist train ims -o ims --context encoder --augment sli,examples --layers 2
  shotgun-dist train ims -o ims --corpus mine.data.xml mine.gold.key.txt"""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the model folder to write")
    add("--overwrite", action="store_true", help="replace a model that is already there")
    add(
        "--corpus", type=Path, nargs=2, metavar=("DATA.xml", "GOLD.key"), help="in the unified format (default: SemCor)"
    )
    add("--workers", type=int, metavar="N", help="processes that fit classifiers (default: every core that has work)")
    add = parser.add_argument_group("features").add_argument
    add("--context", choices=("none", "embeddings", "encoder"), default="none", help="context vector (default: none)")
    add("--vectors", metavar="FILE", help="for `embeddings`: word2vec or GloVe file, or gensim model name")
    add("--encoder", metavar="NAME", help="for `encoder`: a hub model or folder (default: most of all-MiniLM-L6-v2)")
    add("--semantic", type=_some_of("pr", "ssyn", "dom"), default=(), metavar="LIST", help="any of pr,ssyn,dom")
    add("--domains", type=Path, metavar="DIR", help="for `dom`: WordNet Domains (default: WordNet's topic domains)")
    add("--layers", type=int, default=1, metavar="N", help="layers, each using the senses that the last one chose")
    add("--repeat", action="store_true", help="train one layer, and apply it --layers times")
    add = parser.add_argument_group("more training data").add_argument
    augmentations = _some_of("sli", "examples", "glosses")
    add("--augment", type=augmentations, default=(), metavar="LIST", help="any of sli,examples,glosses")
    add("--glosses", type=Path, nargs="+", action="extend", default=[], metavar="FILE", help="tagged gloss files")
    add("--new-types", action="store_true", help="let --augment add senses and word types that the corpus lacks")


def _some_of(*accepted: str) -> Callable[[str], tuple[str, ...]]:
    def parse(text: str) -> tuple[str, ...]:
        names = set(text.lower().replace(",", " ").split()) - {"none"}
        if unknown := sorted(names - set(accepted)):
            raise ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(accepted)}")
        return tuple(name for name in accepted if name in names)

    return parse


def run(args: Namespace) -> int:
    _check(args)
    from shotgun_dist.lexicon import load_lexicon
    from shotgun_dist.training.corpora import own_corpus
    from shotgun_dist.training.glosses import tagged_glosses, wordnet_examples
    from shotgun_dist.training.ims.domains import load_domains
    from shotgun_dist.training.ims.layers import ImsSettings
    from shotgun_dist.training.ims.model import save_context, staged, train_ims
    from shotgun_dist.training.semcor import read_semcor

    settings = ImsSettings(args.context, args.semantic, args.augment, args.new_types, args.layers, args.repeat)
    lexicon = load_lexicon()
    domains = load_domains(lexicon, args.domains) if "dom" in args.semantic else None
    with staged(args.output) as folder:
        extra = tagged_glosses(lexicon, args.glosses)
        corpus = own_corpus(lexicon, *args.corpus) if args.corpus else read_semcor(lexicon)
        save_context(lexicon, folder, args.context, corpus, args.vectors or args.encoder)
        extra += wordnet_examples(lexicon) if "examples" in args.augment else []
        train_ims(lexicon, folder, settings, corpus, extra, domains, args.workers)
    print(f"Wrote {args.output}. Use it with --model.", file=sys.stderr)
    return 0


def _check(args: Namespace) -> None:
    from shotgun_dist.methods.ims import MAX_LAYERS

    if not 1 <= args.layers <= MAX_LAYERS:
        raise UsageError(f"--layers is {args.layers}. Give a whole number from 1 to {MAX_LAYERS}.")
    if args.workers is not None and args.workers < 1:
        raise UsageError(f"--workers is {args.workers}. Give 1 or more.")
    for option, given, needed, present in (
        ("--vectors", args.vectors, "--context embeddings", args.context == "embeddings"),
        ("--encoder", args.encoder, "--context encoder", args.context == "encoder"),
        ("--domains", args.domains, "--semantic dom", "dom" in args.semantic),
        ("--layers", args.layers > 1, "--semantic", args.semantic),
        ("--repeat", args.repeat, "--layers 2 or more", args.layers > 1),
        ("--glosses", args.glosses, "--augment glosses", "glosses" in args.augment),
        ("--augment glosses", "glosses" in args.augment, "--glosses FILE", args.glosses),
        ("--new-types", args.new_types, "--augment", args.augment),
    ):
        if given and not present:
            raise UsageError(f"{option} needs {needed}. Add that, or leave this out.")
    for path in (*(args.corpus or ()), *args.glosses):
        if not path.is_file():
            raise UsageError(f"{path} is not a file. Check the path.")
    if args.output.exists() and not args.output.is_dir():
        raise UsageError(f"{args.output} is a file. Give a folder for the model.")
    if (args.output / "model.json").exists():
        if not args.overwrite:
            raise UsageError(f"{args.output} already holds a model. Add --overwrite, or give another folder.")
    elif any(args.output.glob("[!.]*")):
        raise UsageError(f"{args.output} holds other files. Give a new or empty folder.")
