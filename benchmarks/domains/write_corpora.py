"""Writes the four corpora that labels.jsonl points into, from NLTK's abc, webtext and product_reviews_2.

python benchmarks/domains/write_corpora.py domains

The labels are 150 random words of each, model-labelled without sight of any tool's output. Each lists every synset
that is near enough to be right, and says whether no row at all would be right too.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import nltk


def read(name: str) -> str:
    return Path(nltk.data.find(f"corpora/{name}")).read_text("utf-8", "replace")


def reviews() -> Iterator[str]:
    for path in sorted(Path(nltk.data.find("corpora/product_reviews_2")).glob("*.txt")):
        for review in path.read_text("utf-8", "replace").split("[t]"):
            yield " ".join(line.split("##", 1)[1].strip() for line in review.splitlines() if "##" in line)


if __name__ == "__main__":
    corpora = {
        "farm-news": read("abc/rural.txt").split("\n\n")[:1500],
        "bug-reports": read("webtext/firefox.txt").splitlines(),
        "product-reviews": reviews(),
        "overheard": read("webtext/overheard.txt").split("\n\n"),
    }
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, texts in corpora.items():
        records = ({"id": number, "text": text} for number, text in enumerate(filter(str.strip, texts)))
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
