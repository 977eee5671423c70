"""An all-words test set, in the unified format or in that of SemEval-2007 task 7, and its key files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.gold import GoldDocument, GoldWord, parse_xml, read_keys, read_unified

_TASK7_POS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}
_DOCUMENT_OF_SET = re.compile(r"(.+)\.d\d+")  # as in ALL: senseval2.d000

Keys = Mapping[str, Sequence[str]]  # sense keys by instance id


class Instance(NamedTuple):
    id: str
    keys: tuple[str, ...]
    pos: str
    document: str

    @property
    def set_name(self) -> str | None:
        match = _DOCUMENT_OF_SET.fullmatch(self.document)
        return match[1] if match else None


@dataclass(frozen=True)
class Benchmark:
    documents: list[GoldDocument]
    coarse: bool = False  # task 7, whose key lines start with the document's id

    @cached_property
    def instances(self) -> list[Instance]:
        return [
            Instance(word.id, word.keys, word.pos or "", document.id)
            for document in self.documents
            for word in document.words
            if word.id and word.keys
        ]

    def read_answers(self, path: Path) -> Keys:
        """A system's key file. As in the official scorers, unknown ids are ignored."""
        answers = _read_task7_keys(path) if self.coarse else read_keys(path)
        if not any(instance.id in answers for instance in self.instances):
            raise ShotgunError(f"{path} answers no instance of this test set. Give a key file that was made for it.")
        return answers

    def write_answers(self, path: Path, answers: Keys) -> None:
        lines = [
            " ".join([document.id] * self.coarse + [word.id, *answers[word.id]]) + "\n"
            for document in self.documents
            for word in document.words
            if word.id and word.id in answers
        ]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(lines), "utf-8")


def read_benchmark(xml: Path, key: Path) -> Benchmark:
    root = parse_xml(xml)
    instances = list(root.iter("instance"))
    if not instances:
        raise ShotgunError(f"{xml} has no <instance> elements. Give a unified XML file or SemEval-2007 task 7's.")
    if all(instance.get("pos") in _TASK7_POS for instance in instances):
        keys = _read_task7_keys(key)
        benchmark = Benchmark([_task7_document(text, keys) for text in root.iter("text")], coarse=True)
    else:
        keys, benchmark = read_keys(key), Benchmark(read_unified(xml, key))
    # The five unified sets reuse each other's ids, so another set's key file would otherwise score in silence.
    found = {instance.id for instance in benchmark.instances}
    if strays := [name for name in keys if name not in found]:
        raise ShotgunError(f"{key} names {strays[0]}, which is not in {xml}. Give the data file's own key file.")
    if len(found) < len(benchmark.instances):
        raise ShotgunError(f"{xml} uses an instance id twice. Give each instance its own.")
    if not found:
        raise ShotgunError(f"{key} is empty. Give the data file's own key file.")
    return benchmark


def _read_task7_keys(path: Path) -> dict[str, tuple[str, ...]]:
    """A line is a document, an instance and its keys, in any case. A comment follows `!!`."""
    keys: dict[str, tuple[str, ...]] = {}
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if not (fields := line.partition("!!")[0].split()):
            continue
        if len(fields) < 2 or "%" in fields[1] or not all("%" in key for key in fields[2:]):
            raise ShotgunError(
                f"{path}, line {number}: expected a document id, an instance id and sense keys, separated by spaces,"
                " in UTF-8."
            )
        if fields[2:]:
            keys[fields[1]] = keys.get(fields[1], ()) + tuple(map(str.lower, fields[2:]))
    return keys


def _task7_document(text: Element, keys: Mapping[str, tuple[str, ...]]) -> GoldDocument:
    def words(sentence: Element) -> Iterator[GoldWord]:
        yield from map(GoldWord, (sentence.text or "").split())
        for node in sentence:
            name, pos = node.get("id", ""), _TASK7_POS.get(node.get("pos", ""))
            yield GoldWord((node.text or "").strip(), node.get("lemma", "").lower(), pos, name, keys.get(name, ()))
            yield from map(GoldWord, (node.tail or "").split())

    return GoldDocument(text.get("id", ""), [list(words(sentence)) for sentence in text.iter("sentence")])
