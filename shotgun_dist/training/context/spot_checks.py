"""Random words of real corpora with their right synsets, if any.

Annotated corpora pass over the words that have no sense, so only such a sample tells how often a row is right.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.gold import read_utf8
from shotgun_dist.ragged import offsets_of
from shotgun_dist.text import Words


class SpotChecks(NamedTuple):
    texts: list[str]  # the documents that hold the words
    position: np.ndarray  # per word: its first code point in the joined texts
    synsets: list[list[str]]  # per word: the ids of the right ones

    @classmethod
    def read(cls, labels: Path, corpora: Path) -> Self:
        """A label has `domain`, `doc_id`, `start_char` and `synsets`. DOMAIN.jsonl has each `id` and `text`."""
        try:
            words = _records(labels)
            documents = {
                (domain, str(record["id"])): record["text"]
                for domain in {word["domain"] for word in words}
                for record in _records(corpora / f"{domain}.jsonl")
            }
            names = [(word["domain"], str(word["doc_id"])) for word in words]
            texts = {name: documents[name] for name in names}
            base = dict(zip(texts, offsets_of(list(map(len, texts.values()))).tolist(), strict=False))
            position = np.array([base[name] + word["start_char"] for name, word in zip(names, words, strict=True)], int)
            return cls(list(texts.values()), position, [word["synsets"] for word in words])
        except (ValueError, KeyError, TypeError) as error:
            raise ShotgunError(f"cannot match {labels} with {corpora}: {error!r}. See docs/training.md.") from None

    def judge(self, words: Words, senses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the words that cover a checked one, and whether the sense chosen for each is right."""
        tokens, lexicon = words.tokens, words.lexicon
        rows = np.searchsorted(tokens.start[words.first], self.position, "right") - 1
        covered = np.flatnonzero((rows >= 0) & (tokens.end[words.stop[rows] - 1] > self.position))
        chosen = lexicon.synset_ids.take(lexicon.sense_synset[senses[rows[covered]]]).to_pylist()
        return rows[covered], np.array([synset in self.synsets[at] for synset, at in zip(chosen, covered, strict=True)])


def _records(path: Path) -> Sequence[dict]:
    return [json.loads(line) for line in read_utf8(path).split("\n") if line.strip()]
