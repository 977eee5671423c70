"""Examples that several tests teach, and ways to write and use an examples file."""

import csv

from shotgun_dist import Annotator

RIVER_BANK, LENDING_BANK, PETROLEUM = "bank%1:17:01::", "bank%1:14:00::", "oil%1:27:01::"
CLOUD = [
    ("We moved our billing system to the [[cloud]] last year.", "my:cloud"),
    ("Your photos are backed up to the [[cloud]] automatically.", "my:cloud"),
    ("Running servers in the [[cloud]] costs more than we expected.", "my:cloud"),
]
SPARK = [
    ("We run the nightly jobs on [[Spark]].", "none"),
    ("The new version of [[Spark]] is out today.", "none"),
    ("Customers can sign in to [[Spark]] with their work account.", "none"),
]


def write_examples(folder, rows, name="examples.csv"):
    with (folder / name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "sense"), *rows])
    return folder / name


def taught(folder, rows, **options):
    return Annotator(examples=write_examples(folder, rows), **options)


def senses(annotator, text):
    """By each annotated word's text."""
    return {row["text"]: row["sense_key"] for row in annotator.annotate(text).to_pylist()}
