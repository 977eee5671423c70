"""What `--examples` achieves on homonyms, and what 1,000 examples cost.

WSD_DATA=data python benchmarks/teaching.py [--model DIR] [--only homonyms|cost]
"""

import argparse
import csv
import gzip
import os
import pickle
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import texts
from reporting import CACHE, cpu_seconds, print_table

from shotgun_dist.annotator import Pipeline
from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.marked import read_marked, write_marked
from shotgun_dist.settings import SIZES, Settings
from shotgun_dist.text import running_text
from shotgun_dist.training.corpora import own_corpus
from shotgun_dist.training.semcor import read_semcor
from shotgun_dist.training.splits import hold_out, split_corpus

EXAMPLES = 3  # for each sense
DRAWS = 6
MOST_USES = 10  # of a sense in the corpora
MANY_EXAMPLES, TIMED_WORDS, TIMINGS = 1000, 20_000, 5


class Use(NamedTuple):
    marked: str
    sense: str
    right: frozenset[str]


Senses = dict[str, list[list[Use]]]  # by word: the uses of each of its senses


def written(name: str) -> Senses:
    words: dict[str, dict[str, list[Use]]] = defaultdict(lambda: defaultdict(list))
    with (Path(__file__).parent / "homonyms" / name).open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            right = frozenset([row["sense"], *row["also_right"].split()])
            words[row["word"]][row["sense"]].append(Use(row["text"], row["sense"], right))
    return {word: list(senses.values()) for word, senses in words.items()}


def held_out() -> list[GoldDocument]:
    """The documents of SemCor and MASC that `train context` leaves out."""
    cached = CACHE / "held-out.pickle"
    if not cached.exists():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, name) for name in ("masc.data.xml", "masc.gold.key.txt")]
            for file in files:
                packed = Path(os.environ.get("WSD_DATA", "data"), "masc-senses", f"{file.name}.gz")
                file.write_bytes(gzip.decompress(packed.read_bytes()))
            masc = hold_out(own_corpus(load_lexicon(), *files))[1]
        cached.write_bytes(pickle.dumps(split_corpus(read_semcor(load_lexicon())).held_out + masc))
    return pickle.loads(cached.read_bytes())


def from_corpora(documents: Iterable[GoldDocument]) -> Senses:
    """Nouns with enough uses in two of WordNet's supersenses. Any sense of the noun in the right one is right."""
    keys_of = defaultdict(set)
    for key in load_lexicon().sense_keys.to_pylist():
        keys_of[key.rsplit(":", 3)[0]].add(key)  # bank%1:14
    words: dict[str, dict[str, list[Use]]] = defaultdict(lambda: defaultdict(list))
    for sentence in (sentence for document in documents for sentence in document.sentences):
        text, starts = running_text([[word.text for word in sentence]])
        for word, start in zip(sentence, starts, strict=True):
            classes = {key.rsplit(":", 3)[0] for key in word.keys}
            if len(classes) == 1 and "%1" in word.keys[0] and word.text.lower().removesuffix("s") == word.lemma:
                [kind] = classes
                marked = write_marked(text[:start], word.text, text[start + len(word.text) :])
                words[kind.partition("%")[0]][kind].append(Use(marked, word.keys[0], frozenset(keys_of[kind])))
    rng = random.Random(0)
    enough = {
        word: [rng.sample(uses, min(len(uses), MOST_USES)) for uses in kinds.values() if len(uses) > EXAMPLES]
        for word, kinds in words.items()
    }
    return {word: senses for word, senses in enough.items() if len(senses) > 1}


def load(settings: Settings, examples: Iterable[tuple[str, str]]) -> Pipeline:
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "examples.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "sense"), *examples])
        return Pipeline.load(replace(settings, examples=file.name), load_lexicon())


def hits(pipeline: Pipeline, uses: list[Use]) -> dict[Use, bool]:
    """From running text, each sentence alone. A word's answer is that of the row which covers it."""
    read = [read_marked(use.marked) for use in uses]
    found = ["none"] * len(uses)
    for row in pipeline.annotate_texts([each.text for each in read]).to_pylist():
        if row["start_char"] <= read[row["document"]].spans[0][0] < row["end_char"]:
            found[row["document"]] = row["sense_key"]
    return {use: key in use.right for use, key in zip(uses, found, strict=True)}


def homonyms(settings: Settings, words: Senses) -> Iterator[float]:
    """Percent right, with senses weighted equally. Half the draws teach every sense, and half one for each word."""
    senses = [uses for own in words.values() for uses in own]
    before = hits(Pipeline.load(settings, load_lexicon()), [use for uses in senses for use in uses])
    scores: dict[str, list[float]] = defaultdict(list)
    for draw in range(2 * DRAWS):
        rng, teach_all = random.Random(draw), draw < DRAWS
        taught = senses if teach_all else [own[draw % len(own)] for own in words.values()]
        examples = {use for uses in taught for use in rng.sample(uses, EXAMPLES)}
        sentences = {read_marked(use.marked).text for use in examples}
        tests = [[use for use in uses if read_marked(use.marked).text not in sentences] for uses in senses]
        after = hits(load(settings, (use[:2] for use in examples)), [use for uses in tests for use in uses])
        for uses, tested in zip(senses, tests, strict=True):
            case = "all" if teach_all else "one" if uses in taught else "others"
            if tested and (case != "others" or "%" in uses[0].sense):
                scores[case].append(mean(after[use] for use in tested))
                scores[f"{case} before"].append(mean(before[use] for use in tested))
    for case in ("all", "one", "others"):
        yield from (100 * mean(scores[name]) for name in (f"{case} before", case))


def many_examples(documents: Iterable[GoldDocument], kind: str) -> list[tuple[str, str]]:
    """Three sentences for each of some hundreds of senses, drawn from those of single words that have so many.

    `kind` is how their keys go on after the lemma. A quarter get own labels.
    """
    uses = defaultdict(list)
    for sentence in (sentence for document in documents for sentence in document.sentences):
        text, starts = running_text([[word.text for word in sentence]])
        for word, start in zip(sentence, starts, strict=True):
            if word.keys and word.text.isalpha() and word.keys[0].startswith(f"{word.text}%{kind}"):
                uses[word.keys[0]].append(write_marked(text[:start], word.text, text[start + len(word.text) :]))
    keys = sorted(key for key, own in uses.items() if len(own) >= EXAMPLES)
    random.Random(0).shuffle(keys)
    labels = {key: f"my:{at}" if at % 4 == 0 else key for at, key in enumerate(keys)}
    return [(text, labels[key]) for key in keys for text in uses[key][:EXAMPLES]][:MANY_EXAMPLES]


def cost(settings: Settings, examples: list[tuple[str, str]]) -> list[float]:
    """CPU seconds, the least of several runs in turn."""
    news, pipelines = texts.reuters(TIMED_WORDS), (Pipeline.load(settings, load_lexicon()), load(settings, examples))
    loading = min(cpu_seconds(load, settings, examples) for _ in range(2))
    runs = [[cpu_seconds(pipeline.annotate_texts, news) for pipeline in pipelines] for _ in range(TIMINGS)]
    plain, taught = map(min, zip(*runs, strict=True))
    words = pipelines[1].read(news)
    share = pipelines[1].method.taught.among(words, 0, len(words)).mean()
    return [
        loading,
        float(100 * share),
        *(texts.count_words(news) / each for each in (plain, taught)),
        100 * (1 - plain / taught),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a folder from `train context` (default: the packaged model)")
    parser.add_argument("--only", choices=("homonyms", "cost"))
    parser.add_argument("--sentences", default="test.tsv", choices=("test.tsv", "tuning.tsv"))
    args = parser.parse_args()
    sizes = {size: Settings(model=args.model, size=size) if args.model else Settings(size) for size in SIZES}
    documents = held_out()
    if args.only != "cost":
        sets = {"written": written(args.sentences), "held-out corpora": from_corpora(documents)}
        print_table(
            f"Homonyms, with {EXAMPLES} examples a sense",
            [
                "Sentences",
                "Words",
                "Senses",
                "Size",
                "Untaught",
                "All taught",
                "One: before",
                "after",
                "Others: before",
                "after",
            ],
            (
                [name, len(words), sum(map(len, words.values())), size, *homonyms(settings, words)]
                for name, words in sets.items()
                for size, settings in sizes.items()
            ),
            digits=1,
        )
    if args.only != "homonyms":
        files = {"nouns": many_examples(documents, "1"), "any words": many_examples(documents, "")}
        print_table(
            f"Many examples, on {TIMED_WORDS:,} words of Reuters",
            ["Of", "Examples", "Size", "Loading, s", "Words taught, %", "Words/s without", "with", "Loss, %"],
            (
                [name, len(rows), size, *cost(settings, rows)]
                for name, rows in files.items()
                for size, settings in sizes.items()
            ),
            digits=1,
        )


if __name__ == "__main__":
    main()
