"""Gathers the report's content and fills the template, which escapes all of it."""

import os
import secrets
from collections.abc import Mapping
from itertools import islice
from typing import Any

import jinja2

from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.output import ANNOTATIONS, Output
from shotgun_dist.corpus.storage import Location
from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.report.passages import sample_passages
from shotgun_dist.report.tallies import COLUMNS, tally

_LEMMAS = 2000
_REJECTIONS = 100


def write_report(
    folder: str | os.PathLike[str], file: str | os.PathLike[str], storage_options: Mapping[str, Any] | None = None
) -> None:
    """Write a page about the finished job in `folder`."""
    output, target = Output(Location.parse(folder, storage_options)), Location.parse(file, storage_options)
    if not target.path.lower().endswith((".html", ".htm")):
        raise UsageError(f"{target.name} is not the name of a web page. Give a file that ends in .html.")
    manifest, summary = output.read_json(output.manifest), output.read_json(output.summary)
    if not manifest:
        raise ShotgunError(f"{output.root.name} is not the output of a job. Give the folder that `annotate` wrote.")
    if (inside := target.identity.removeprefix(output.root.identity + "/")) != target.identity and inside[0] != "_":
        raise UsageError(f"readers of {output.root.name} would take {inside} for Parquet. Name it _{inside}.")
    job = manifest["job"]
    shards = output.shards(ANNOTATIONS, job)
    if not summary or len(shards) != summary["shards"]:
        raise ShotgunError(f"the job in {output.root.name} is not finished. Run `annotate` again to resume it.")
    tallies = tally(batch for shard in shards for batch in output.batches(ANNOTATIONS, job, shard, COLUMNS))
    page = _template().render(
        name=output.root.name.rstrip("/").rpartition("/")[2],
        summary=summary,
        histogram=tallies.histogram.tolist(),
        supersenses=tallies.supersenses(),
        lemmas=tallies.ambiguous_lemmas(_LEMMAS),
        passages=sample_passages(output, job, shards, InputOptions(**manifest["input"]), storage_options),
        rejections=list(islice(output.rejections(job), _REJECTIONS)),
        nonce=secrets.token_urlsafe(),
    )
    target.write(page.encode(), staging=target.parent)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number="{:,}".format, percent=lambda x: "<1%" if 0 < x < 0.005 else f"{x:.0%}")
    return environment.get_template("page.html")
