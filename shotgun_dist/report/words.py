"""The commonest words with their senses and sentences, as the data that `scripts/words.js` shows."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from jinja2.utils import htmlsafe_json_dumps

from shotgun_dist.explore.counts import sum_all, sum_by
from shotgun_dist.explore.job import Chunk, Job, plain
from shotgun_dist.explore.selection import among, rows_where
from shotgun_dist.explore.senses import WordSenses, describe, uses_by_lemma
from shotgun_dist.explore.sources import Sources
from shotgun_dist.lexicon.meanings import Meanings
from shotgun_dist.report.sentences import sample_sentences

_WORDS = 5000
_BYTES = 8_500_000  # of JSON; the rest of the page is small
_ROWS_FOR_SENTENCES = 12_000_000  # This bounds how much of the input is read again.
_ROWS_FOR_FORMS = 1_000_000
_ID_CHARS = 60
_SYNONYMS = 5


class WordList(NamedTuple):
    listed: list[dict[str, Any]]
    total: int  # words in the job


def list_words(job: Job, counts: pa.Table, meanings: Meanings, sources: Sources) -> WordList:
    uses = uses_by_lemma(counts)
    lemmas = [lemma for lemma, _ in uses.most_common(_WORDS)]
    words = describe(counts, lemmas, meanings)
    forms = _forms(job, _shards_holding(job, _ROWS_FOR_FORMS, uses.total()), lemmas)
    synonyms = _synonyms(words, meanings)
    listed = [_as_data(word, forms[word.lemma], synonyms) for word in words]

    senses: list[tuple[str, Any]] = [(word["lemma"], sense) for word in listed for sense in word["senses"]]
    shards = _shards_holding(job, _ROWS_FOR_SENTENCES, uses.total())
    room = _BYTES - _size(listed)
    for sentence in sample_sentences(job, shards, [(lemma, sense["key"]) for lemma, sense in senses], sources):
        doc_id = sentence.doc_id if len(sentence.doc_id) <= _ID_CHARS else "…" + sentence.doc_id[-_ID_CHARS:]
        # Rounded down, so that a doubtful sentence never shows a sure one's figure.
        data = [*sentence.excerpt, sentence.confidence and math.floor(sentence.confidence * 100 + 1e-5) / 100, doc_id]
        if (room := room - _size(data)) < 0:
            break
        senses[sentence.sense][1]["sentences"].append(data)
    return WordList(listed, len(uses))


def _as_data(word: WordSenses, forms: set[str], synonyms: dict[str, str]) -> dict[str, Any]:
    senses: list[dict[str, Any]] = [
        {
            "key": key,
            "pos": pos.lower(),
            "meaning": meaning,
            "synonyms": synonyms.get(key, ""),
            "uses": uses,
            "confidence": confidence and round(confidence, 2),
            "sentences": [],  # each: before, word, after, confidence, document
        }
        for key, pos, meaning, uses, confidence in word.senses
    ]
    return {"lemma": word.lemma, "uses": word.uses, "forms": sorted(forms), "senses": senses}


def _synonyms(words: list[WordSenses], meanings: Meanings) -> dict[str, str]:
    """By sense key. A meaning that is no definition has them already."""
    keys = [sense.key for word in words for sense in word.senses] if meanings.wordnet else []
    senses = zip(keys, meanings.lexicon.find_senses(keys).tolist(), strict=True)
    return {key: ", ".join(meanings.synonyms(sense)[:_SYNONYMS]) for key, sense in senses if sense >= 0}


def _forms(job: Job, shards: list[str], lemmas: list[str]) -> dict[str, set[str]]:
    """How else the corpus spells each lemma, in lower case."""
    schema, listed = pa.schema([("lemma", pa.string()), ("text", pa.string())]), among(lemmas)

    def spellings(chunk: Chunk) -> pa.Table:
        rows = rows_where(chunk, "lemma", listed)
        return plain(sum_by(pa.table({name: chunk.column(name).take(rows) for name in schema.names}), schema.names))

    found = sum_all(job.scan(spellings, shards), schema, schema.names)
    forms = defaultdict(set)
    for lemma, text in zip(found["lemma"].to_pylist(), pc.utf8_lower(found["text"]).to_pylist(), strict=True):
        if (form := "_".join(text.split())) != lemma:
            forms[lemma].add(form)
    return forms


def _shards_holding(job: Job, rows: int, of_all: int) -> list[str]:
    return job.spread(math.ceil(len(job.shards) * rows / max(of_all, 1)))


def _size(data: Any) -> int:
    return len(htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":")).encode()) + 1
