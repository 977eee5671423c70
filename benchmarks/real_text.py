"""How `context` and `fast` do on modern text as it comes: which words get a row, and whether its sense is right.

WSD_DATA=data DOMAIN_CORPORA=domains python benchmarks/real_text.py [MODEL]
"""

import csv
import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import conllu
import numpy as np
from nltk.corpus import stopwords
from reporting import print_table

from shotgun_dist import Annotator
from shotgun_dist.evaluation.scores import binned_error
from shotgun_dist.lexicon import POS_NAMES, load_lexicon
from shotgun_dist.settings import SIZES

DATA = Path(os.environ.get("WSD_DATA", "data"))
CORPORA = Path(os.environ.get("DOMAIN_CORPORA", "domains"))
LABELS = Path(__file__).parent / "domains"
GROUPS = ("Lower case", "Opening", "Other capitals", "Names left alone")
SURE = 0.9


def covering(annotator: Annotator, texts: list[str]) -> dict[tuple[int, int], dict]:
    """The row that covers each character, by document and code point."""
    rows = annotator.annotate(texts).to_pylist()
    return {(int(row["doc_id"]), at): row for row in rows for at in range(row["start_char"], row["end_char"])}


def treebank() -> tuple[list[str], list[tuple[int, int, dict]]]:
    """The documents of the English Web Treebank, and each token with its document and where it starts."""
    texts, tokens = [], []
    for sentence in conllu.parse((DATA / "ud-ewt" / "en_ewt-ud-dev.conllu").read_text("utf-8")):
        if "newdoc id" in sentence.metadata:
            texts.append("")
        elif texts[-1]:
            texts[-1] += "\n\n" if any(name.startswith("newpar") for name in sentence.metadata) else " "
        at = len(texts[-1])
        texts[-1] += sentence.metadata["text"]
        for token in sentence:
            if isinstance(token["id"], int) and (found := texts[-1].find(token["form"], at)) >= 0:
                tokens.append((len(texts) - 1, found, token))
                at = found + len(token["form"])
    return texts, tokens


def judge_words(annotator: Annotator) -> Iterator[tuple[str, bool, str]]:
    """Each content word's or name's group, whether it was dealt with rightly, and the text around it."""
    lexicon, stop_words, (texts, tokens) = load_lexicon(), set(stopwords.words("english")), treebank()
    capitalised = set(lexicon.sense_keys.filter(lexicon.sense_capitalised).to_pylist())
    rows = covering(annotator, texts)
    for doc, start, token in tokens:
        form, row, around = token["form"], rows.get((doc, start)), texts[doc][max(0, start - 30) : start + 30]
        if token["upos"] == "PROPN":
            yield GROUPS[3], row is None or row["sense_key"] in capitalised, f"{form}: {around}"
        elif token["upos"] in POS_NAMES and len(form) >= 3 and form.lower() not in stop_words:
            group = 0 if form[0].islower() else 1 if token["id"] == 1 else 2
            if lexicon.find_entry(token["lemma"], POS_NAMES.index(token["upos"])) >= 0:
                yield GROUPS[group], row is not None, f"{form}: {around}"


def random_words() -> list[dict]:
    return list(map(json.loads, (LABELS / "labels.jsonl").read_text("utf-8").splitlines()))


def tuning_words() -> list[dict]:
    """In the same form. One with no synset should get no row."""
    with (LABELS / "tuning.tsv").open(encoding="utf-8") as file:
        return [
            row | {"start_char": int(row["start_char"]), "synsets": synsets, "no_sense_ok": not synsets}
            for row in csv.DictReader(file, delimiter="\t")
            for synsets in [row["synsets"].split()]
        ]


def judge_senses(
    annotator_for: Callable[[str], Annotator], labels: list[dict]
) -> Iterator[tuple[dict, dict | None, bool]]:
    """Each labelled word of the four corpora, its row, and whether that is right."""
    for domain, own in groupby(labels, lambda label: label["domain"]):
        texts = [json.loads(line)["text"] for line in (CORPORA / f"{domain}.jsonl").read_text("utf-8").splitlines()]
        own = list(own)
        documents = list({int(label["doc_id"]) for label in own})
        rows = covering(annotator_for(domain), [texts[number] for number in documents])
        for label in own:
            row = rows.get((documents.index(int(label["doc_id"])), label["start_char"]))
            yield label, row, row["synset"] in label["synsets"] if row else label["no_sense_ok"]


def words_row(annotator: Annotator) -> list[float]:
    found = defaultdict(list)
    for group, right, _ in judge_words(annotator):
        found[group].append(right)
    return [100 * np.mean(found[group]) for group in GROUPS]


def senses_row(annotator_for: Callable[[str], Annotator], labels: list[dict]) -> dict[str, float | str]:
    judged = list(judge_senses(annotator_for, labels))
    by_domain = {
        name: 100 * np.mean([right for *_, right in own]) for name, own in groupby(judged, lambda it: it[0]["domain"])
    }
    confidence, right = np.array([(row["confidence"], right) for _, row, right in judged if row]).T
    return by_domain | {
        "All": 100 * np.mean([right for *_, right in judged]),
        f"Right at {SURE}": 100 * right[confidence >= SURE].mean(),
        "Their share": 100 * np.sum(confidence >= SURE) / len(judged),
        "Calibration error": f"{binned_error(confidence, right):.3f}",
    }


def main() -> None:
    model = sys.argv[1] if sys.argv[1:] else None
    annotators = {f"`{size}`": Annotator(model=model, size=size) if model else Annotator(size) for size in SIZES}
    finders = annotators | {"`first-sense`": Annotator("first-sense")}
    print_table("Finding words", ["", *GROUPS], ([name, *words_row(own)] for name, own in finders.items()), digits=1)
    rows = {name: senses_row(lambda _, own=own: own, random_words()) for name, own in annotators.items()}
    header = next(iter(rows.values()))
    print_table("Senses", ["", *header], ([name, *row.values()] for name, row in rows.items()), digits=1)


if __name__ == "__main__":
    main()
