"""Sense-annotated text, and the unified format of Raganato, Camacho-Collados and Navigli (2017)."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from shotgun_dist.errors import ShotgunError


class GoldWord(NamedTuple):
    text: str
    lemma: str | None = None
    pos: str | None = None  # a universal tag, such as NOUN
    id: str | None = None
    keys: tuple[str, ...] = ()  # the right senses, if it is annotated
    tag: str | None = None  # a Penn Treebank tag
    natural: bool = True  # False if it is there to illustrate its sense, and so says nothing of how common that is


class GoldDocument(NamedTuple):
    id: str
    sentences: list[list[GoldWord]]

    @property
    def words(self) -> list[GoldWord]:
        return [word for sentence in self.sentences for word in sentence]


def parse_xml(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise ShotgunError(f"{path} is not well-formed XML: {error}. Check that it is the data file.") from None
    except (LookupError, ValueError) as error:
        raise ShotgunError(f"{path} declares an encoding that cannot be read ({error}). Save it as UTF-8.") from None


def read_utf8(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ShotgunError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_keys(path: Path) -> dict[str, tuple[str, ...]]:
    """Each line is an instance's id and its sense keys."""
    lines = [line.split() for line in read_utf8(path).splitlines()]
    keys: dict[str, tuple[str, ...]] = {}
    for number, fields in enumerate(lines, 1):
        if fields and not (fields[1:] and all("%" in key for key in fields[1:])):
            raise ShotgunError(f"{path}, line {number}: expected an instance id and sense keys, separated by spaces.")
        if fields:
            keys[fields[0]] = keys.get(fields[0], ()) + tuple(fields[1:])
    return keys


def read_unified(xml: Path, key: Path) -> list[GoldDocument]:
    keys = read_keys(key)

    def word(node: ElementTree.Element) -> GoldWord:
        name = node.get("id")
        return GoldWord((node.text or "").strip(), node.get("lemma"), node.get("pos"), name, keys.get(name or "", ()))

    documents = [
        GoldDocument(text.get("id", ""), [[word(node) for node in sentence] for sentence in text.iter("sentence")])
        for text in parse_xml(xml).iter("text")
    ]
    if not any(word.keys for document in documents for word in document.words):
        raise ShotgunError(f"{key} names no instance of {xml}. Give a unified XML file and its own key file.")
    return documents
