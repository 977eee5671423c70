"""Score a method on a sense-annotated test set, and compare it with others."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from shotgun_dist.cli.options import add_options, parsed_settings
from shotgun_dist.errors import UsageError
from shotgun_dist.settings import LEARN, METHODS, Settings

EXAMPLES = """examples:
  shotgun-dist evaluate ALL.data.xml ALL.gold.key.txt --method shotgun2 --predictions shotgun2.key
  shotgun-dist evaluate ALL.data.xml ALL.gold.key.txt --raw --compare fast first-sense
  shotgun-dist evaluate eng-coarse-all-words.xml dataset21.test.key --answers fs_baseline.key"""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA.xml", help="a test set in the unified format, or SemEval-2007 task 7")
    add("gold", type=Path, metavar="GOLD.key", help="its key file")
    add("--raw", action="store_true", help="hide the lemmas and tags, and score end to end from running text")
    add("--predictions", type=Path, metavar="FILE", help="write the answers in the official key format")
    add("--answers", type=Path, metavar="FILE", help="score this key file, in place of a method")
    add(
        "--compare",
        nargs="+",
        action="extend",
        default=[],
        metavar="OTHER",
        help="methods (at their defaults), model folders or key files to set against it, with McNemar's test",
    )
    add("--json", action="store_true", help="print JSON in place of a table")
    add_options(parser, "method", Settings)


def run(args: Namespace) -> int:
    _check(args)
    from shotgun_dist.annotator import load_pipeline
    from shotgun_dist.evaluation.answers import answer, with_learned_frequencies
    from shotgun_dist.evaluation.benchmark import Keys, read_benchmark
    from shotgun_dist.evaluation.results import as_text, results
    from shotgun_dist.methods import find_method

    benchmark = read_benchmark(args.data, args.gold)

    def rival(name: str) -> Keys:
        if name not in METHODS and Path(name).is_file():
            return benchmark.read_answers(Path(name))
        settings = Settings(name) if name in METHODS else Settings(model=name)
        return answer(load_pipeline(settings), benchmark.documents, raw=args.raw).keys

    confidence: dict[str, float] = {}
    if args.answers:
        keys = benchmark.read_answers(args.answers)
    else:
        settings = parsed_settings(args)
        find_method(settings)  # Refuses options that do not apply.
        if settings.frequencies == LEARN:
            pipeline = load_pipeline(replace(settings, frequencies=None))
            pipeline = with_learned_frequencies(pipeline, benchmark.documents, raw=args.raw)
        else:
            pipeline = load_pipeline(settings)
        keys, confidence = answer(pipeline, benchmark.documents, raw=args.raw)
    if args.predictions:
        benchmark.write_answers(args.predictions, keys)
    found = results(benchmark.instances, keys, confidence, {name: rival(name) for name in args.compare})
    print(json.dumps(found, indent=2) if args.json else as_text(found))
    return 0


def _check(args: Namespace) -> None:
    files = [args.data, args.gold, *filter(None, [args.answers])]
    for path in files:
        if not path.is_file():
            raise UsageError(f"{path} is not a file. Check the path.")
    for name in args.compare:
        if name not in METHODS and not Path(name).exists():
            raise UsageError(f"--compare {name} is no method, folder or file. The methods are {', '.join(METHODS)}.")
    settings = parsed_settings(args)
    if args.answers and settings != Settings():
        raise UsageError("--answers takes the place of a method. Leave out the method and its options.")
    inputs = [*files, *(Path(name) for name in args.compare if name not in METHODS)]
    inputs += filter(Path.exists, settings.paths.values())
    if args.predictions and args.predictions.exists() and any(map(args.predictions.samefile, inputs)):
        raise UsageError(f"--predictions would overwrite {args.predictions}, which is an input. Name another file.")
