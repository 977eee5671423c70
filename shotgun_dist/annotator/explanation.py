"""Annotations with what a person needs to judge them: synonyms, definitions and runners-up."""

from importlib.resources.abc import Traversable
from typing import Any

import pyarrow as pa

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.lexicon.definitions import read_definitions

_COLUMNS = ("start_char", "end_char", "text", "lemma", "pos", "sense_key", "synset", "confidence")


def explain(annotations: pa.Table, lexicon: Lexicon, wordnet: Traversable | None) -> list[dict[str, Any]]:
    rows = annotations.to_pylist()
    keys = [sense["sense_key"] for row in rows for sense in (row, *row.get("alternatives", ()))]
    about = _describe_senses(list(set(keys)), lexicon, wordnet)
    return [
        {name: row[name] for name in _COLUMNS}
        | about[row["sense_key"]]
        | {
            "runners_up": [
                other | about[other["sense_key"]]
                for other in row.get("alternatives", ())
                if other["sense_key"] != row["sense_key"]
            ]
        }
        for row in rows
    ]


def _describe_senses(keys: list[str], lexicon: Lexicon, wordnet: Traversable | None) -> dict[str, dict[str, Any]]:
    senses = lexicon.find_senses(keys)
    synsets = lexicon.sense_synset[senses]
    ids = lexicon.synset_ids.take(synsets).to_pylist()
    definitions = read_definitions(wordnet, ids) if wordnet else {}
    described = {}
    for key, sense, synset, name in zip(keys, senses, synsets, ids, strict=True):
        members = lexicon.synset_senses.row(synset)
        synonyms = lexicon.lemmas.take(lexicon.sense_entry[members[members != sense]]).to_pylist()
        described[key] = {"synonyms": synonyms, "definition": definitions.get(name)}
    return described
