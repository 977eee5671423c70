"""Definitions, read from NLTK's copy of WordNet if there is one. The package itself holds no text of WordNet.

Importing NLTK and loading its reader takes seconds, so this goes straight to the line at a synset's offset.
"""

import io
import os
import re
import sys
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from importlib.resources.abc import Traversable
from itertools import groupby
from pathlib import Path
from typing import IO

_FILES = {"n": "data.noun", "v": "data.verb", "a": "data.adj", "r": "data.adv"}
_EXAMPLES = re.compile(r'[;:] *"')  # They follow the definition, in quotes.


def find_wordnet() -> Traversable | None:
    """Looks where NLTK's downloader puts it, and passes over what an interrupted download left."""
    roots: list[str | Path] = [
        *filter(None, os.environ.get("NLTK_DATA", "").split(os.pathsep)),
        *(Path(parent, "nltk_data") for parent in (Path.home(), sys.prefix, os.environ.get("APPDATA", sys.prefix))),
        *(
            Path(prefix, kind, "nltk_data")
            for prefix in (sys.prefix, "/usr", "/usr/local")
            for kind in ("share", "lib")
        ),
    ]
    for root in roots:
        folder = Path(root, "corpora", "wordnet")
        with suppress(OSError, zipfile.BadZipFile):
            if _is_whole(folder):
                return folder
            if _is_whole(zipped := zipfile.Path(folder.with_suffix(".zip"), "wordnet/")):
                return zipped
    return None


def read_definitions(wordnet: Traversable, synsets: Iterable[str]) -> dict[str, str]:
    """By synset id, such as 08420278-n."""
    glosses = _read_glosses(wordnet, synsets)
    return {synset: _EXAMPLES.split(gloss)[0].strip("; \r\n") for synset, gloss in glosses.items()}


def read_examples(wordnet: Traversable, synset: str) -> list[str]:
    gloss = _read_glosses(wordnet, [synset]).get(synset, "")
    opening = _EXAMPLES.search(gloss)
    return re.findall(r'"([^"]*)"', gloss[opening.start() :]) if opening else []


def _is_whole(wordnet: Traversable) -> bool:
    return all((wordnet / name).is_file() for name in _FILES.values())


def _read_glosses(wordnet: Traversable, synsets: Iterable[str]) -> dict[str, str]:
    glosses = {}
    for pos, group in groupby(sorted(set(synsets), key=lambda name: (name[-1], name)), lambda name: name[-1]):
        with _open(wordnet / _FILES[pos]) as file:
            for synset in group:
                file.seek(int(synset[:8]))
                line = file.readline().decode()
                if line.startswith(synset[:8]):  # Another version of WordNet has other offsets.
                    glosses[synset] = line.partition(" | ")[2]
    return glosses


def _open(file: Traversable) -> IO[bytes]:
    """A seek in a ZIP file unpacks all that comes before, so such a file is unpacked once and kept."""
    return io.BytesIO(_unpacked(file.root.filename, file.at)) if isinstance(file, zipfile.Path) else file.open("rb")


@lru_cache(maxsize=len(_FILES))
def _unpacked(archive: str, member: str) -> bytes:
    with zipfile.ZipFile(archive) as opened:
        return opened.read(member)
