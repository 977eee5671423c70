"""Senses with what a person needs to judge them: synonyms, definitions and runners-up."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from shotgun_dist.lexicon.definitions import read_definitions
from shotgun_dist.lexicon.meanings import Meanings
from shotgun_dist.lexicon.senses import Sense

_COLUMNS = ("start_char", "end_char", "text", "lemma", "pos", "sense_key", "synset", "confidence")
_FACTS = ("lemma", "pos", "synset", "synset_name", "probability")


def explain(annotations: pa.Table, meanings: Meanings) -> list[dict[str, Any]]:
    rows = annotations.to_pylist()
    about = _describe((sense["sense_key"] for row in rows for sense in (row, *row.get("alternatives", ()))), meanings)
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


def explain_senses(senses: list[Sense], meanings: Meanings) -> list[dict[str, Any]]:
    about = _describe((sense.key for sense in senses), meanings)
    return [
        {"sense_key": sense.key} | {name: getattr(sense, name) for name in _FACTS} | about[sense.key]
        for sense in senses
    ]


def _describe(keys: Iterable[str], meanings: Meanings) -> dict[str, dict[str, Any]]:
    lines = meanings.of_keys(keys)
    senses = list(map(Sense, lines))
    synsets = filter(None, (sense.synset for sense in senses))
    definitions = read_definitions(meanings.wordnet, synsets) if meanings.wordnet else {}
    return {
        sense.key: {
            "synonyms": sense.synonyms,
            "definition": definitions.get(sense.synset or ""),
            "meaning": lines[sense.key],
        }
        for sense in senses
    }
