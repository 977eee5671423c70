"""Annotations with what a person needs to judge them: synonyms, definitions and runners-up."""

from typing import Any

import pyarrow as pa

from shotgun_dist.lexicon.definitions import read_definitions
from shotgun_dist.lexicon.meanings import Meanings

_COLUMNS = ("start_char", "end_char", "text", "lemma", "pos", "sense_key", "synset", "confidence")


def explain(annotations: pa.Table, meanings: Meanings) -> list[dict[str, Any]]:
    rows = annotations.to_pylist()
    keys = [sense["sense_key"] for row in rows for sense in (row, *row.get("alternatives", ()))]
    about = _describe_senses(list(set(keys)), meanings)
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


def _describe_senses(keys: list[str], meanings: Meanings) -> dict[str, dict[str, Any]]:
    lexicon, wordnet = meanings.lexicon, meanings.wordnet
    senses = lexicon.find_senses(keys)
    synsets = lexicon.sense_synset[senses]
    ids = lexicon.synset_ids.take(synsets).to_pylist()
    definitions = read_definitions(wordnet, ids) if wordnet else {}
    lines = meanings.of_senses(senses.tolist())
    described = {}
    for key, sense, synset, name, meaning in zip(keys, senses, synsets, ids, lines, strict=True):
        members = lexicon.synset_senses.row(synset)
        synonyms = lexicon.lemmas.take(lexicon.sense_entry[members[members != sense]]).to_pylist()
        described[key] = {"synonyms": synonyms, "definition": definitions.get(name), "meaning": meaning}
    return described
