"""What `--frequencies learn` gains and costs, against `builtin`.

WSD_DATA=data DOMAIN_CORPORA=domains python benchmarks/frequencies.py [--model DIR] [--size fast] [accuracy] [time]
"""

import gzip
import json
from argparse import ArgumentParser
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from real_text import CORPORA, DATA, random_words, senses_row, tuning_words
from reporting import cpu_seconds, print_table
from texts import count_words, reuters

from shotgun_dist import Annotator, annotate_corpus
from shotgun_dist.annotator import Pipeline
from shotgun_dist.annotator.learning import learn_frequencies
from shotgun_dist.corpus.inputs import find_inputs
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.storage import Location
from shotgun_dist.engine.learning import observe_input
from shotgun_dist.engine.workers import on_this_machine
from shotgun_dist.evaluation.answers import answer, with_learned_frequencies
from shotgun_dist.evaluation.gold import GoldDocument, read_unified
from shotgun_dist.settings import BUILTIN, LEARN, SIZES
from shotgun_dist.training.splits import hold_out

PARTS = ("accuracy", "time")
SMALL, LARGE = 100_000, 20_000_000  # words
REPEATS = 2


def domains(model: dict, folder: Path) -> None:
    @cache
    def fitted(domain: str) -> Annotator:
        annotate_corpus(CORPORA / f"{domain}.jsonl", folder / domain, workers=1, **model)
        return Annotator(frequencies=folder / domain, **model)

    for title, labels in {"Four corpora": random_words(), "Their words for tuning": tuning_words()}.items():
        rows = {BUILTIN: senses_row(lambda _: Annotator(**model), labels), LEARN: senses_row(fitted, labels)}
        print_table(title, ["", *rows[LEARN]], ([name, *row.values()] for name, row in rows.items()), digits=1)


def held_out_masc(folder: Path) -> list[GoldDocument]:
    files = [folder / "masc.data.xml", folder / "masc.gold.key.txt"]
    for file in files:
        file.write_bytes(gzip.decompress((DATA / "masc-senses" / f"{file.name}.gz").read_bytes()))
    return hold_out(read_unified(*files))[1]


def with_rare_senses(documents: list[GoldDocument], pipeline: Pipeline) -> list[GoldDocument]:
    """Each sentence with a sense that is not its word's first and has no count in WordNet. Only those are scored."""
    lexicon = pipeline.lexicon
    is_rare = (lexicon.sense_count == 0) & (lexicon.sense_rank(np.arange(len(lexicon.sense_count))) > 0)
    rare = set(lexicon.sense_keys.filter(is_rare).to_pylist())
    sentences = (
        [word if rare.issuperset(word.keys) else word._replace(keys=()) for word in sentence]
        for document in documents
        for sentence in document.sentences
    )
    return [GoldDocument("", [sentence]) for sentence in sentences if any(word.keys for word in sentence)]


def recall(pipeline: Pipeline, documents: list[GoldDocument], raw: bool) -> float:
    answers = answer(pipeline, documents, raw=raw).keys
    labelled = (word for document in documents for word in document.words if word.keys)
    return 100 * np.mean([answers.get(word.id, ("",))[0] in word.keys for word in labelled])


def labelled_sets(pipeline: Pipeline, folder: Path) -> None:
    semeval = DATA / "raganato2017" / "semeval2007"
    sets = {
        "PMB": read_unified(DATA / "pmb" / "dev.data.xml", DATA / "pmb" / "dev.gold.key.txt"),
        "Held-out MASC": held_out_masc(folder),
        "semeval2007": read_unified(semeval / "semeval2007.data.xml", semeval / "semeval2007.gold.key.txt"),
    }
    sets["Rare senses of PMB"] = with_rare_senses(sets["PMB"], pipeline)

    def row(documents: list[GoldDocument]) -> list[float]:
        return [
            recall(each, documents, raw)
            for raw in (False, True)
            for each in (pipeline, with_learned_frequencies(pipeline, documents, raw=raw))
        ]

    header = ["", *(f"{reading}, {name}" for reading in ("Tagged", "Raw") for name in (BUILTIN, LEARN))]
    print_table("Labelled sets", header, ([name, *row(documents)] for name, documents in sets.items()), digits=1)


def write_news(file: Path, words: int) -> int:
    """Numbered, since Reuters has to be repeated, and a repeated document is sampled once."""
    texts = [f"{number}. {text}" for number, text in enumerate(reuters(words))]
    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return count_words(texts)


def time_added(model: dict, pipeline: Pipeline, folder: Path) -> None:
    """The large job is not run: its first pass is, and the small job gives the speed of the rest."""
    small, large, out, options = folder / "small.jsonl", folder / "large.jsonl", folder / "timed", InputOptions()

    def job(frequencies: str) -> None:
        annotate_corpus(small, out, frequencies=frequencies, workers=1, overwrite=True, **model)

    def first_pass() -> None:
        files = find_inputs([Location.parse(large)], Location.parse(out), options).files
        with on_this_machine(1) as workers:
            workers.load(pipeline, head_start=True)
            learn_frequencies(pipeline, observe_input(pipeline, workers, files, options))

    few, many = write_news(small, SMALL), write_news(large, LARGE)
    plain, learned = np.min([[cpu_seconds(job, each) for each in (BUILTIN, LEARN)] for _ in range(REPEATS)], axis=0)
    rows = [(SMALL, plain, learned - plain), (LARGE, plain * many / few, cpu_seconds(first_pass))]
    header = ["Words", "CPU seconds, builtin", "Added by learning", "Share"]
    print_table("Time", header, ([f"{words:,}", base, added, f"{added / base:.1%}"] for words, base, added in rows))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=" or ".join(PARTS))
    parser.add_argument("--model", help="a folder from `train context` (default: the packaged model)")
    parser.add_argument("--size", choices=SIZES, default=SIZES[0])
    args = parser.parse_args()
    model = {"model": args.model, "size": args.size} if args.model else {"method": args.size}
    pipeline = Annotator(**model).pipeline
    with TemporaryDirectory() as folder:
        if "accuracy" in args.parts:
            domains(model, Path(folder))
            labelled_sets(pipeline, Path(folder))
        if "time" in args.parts:
            time_added(model, pipeline, Path(folder))


if __name__ == "__main__":
    main()
