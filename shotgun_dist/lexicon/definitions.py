"""Definitions, read from NLTK's copy of WordNet if there is one. The package itself holds no text of WordNet.

Importing NLTK and loading its reader takes seconds, so this goes straight to the line at a synset's offset.
"""

import os
import re
import sys
import zipfile
from collections.abc import Iterable
from importlib.resources.abc import Traversable
from itertools import groupby
from pathlib import Path

_FILES = {"n": "data.noun", "v": "data.verb", "a": "data.adj", "r": "data.adv"}
_EXAMPLES = re.compile(r'[;:] *"')  # They follow the definition, in quotes.


def find_wordnet() -> Traversable | None:
    """Looks where NLTK's downloader puts it."""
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
        if folder.is_dir():
            return folder
        if folder.with_suffix(".zip").is_file():
            return zipfile.Path(folder.with_suffix(".zip"), "wordnet/")
    return None


def read_definitions(wordnet: Traversable, synsets: Iterable[str]) -> dict[str, str]:
    """By synset id, such as 08420278-n."""
    definitions = {}
    for pos, group in groupby(sorted(set(synsets), key=lambda name: (name[-1], name)), lambda name: name[-1]):
        with (wordnet / _FILES[pos]).open("rb") as file:
            for synset in group:
                file.seek(int(synset[:8]))
                line = file.readline().decode()
                if line.startswith(synset[:8]):  # Another version of WordNet has other offsets.
                    definitions[synset] = _EXAMPLES.split(line.partition(" | ")[2])[0].strip("; \r\n")
    return definitions
