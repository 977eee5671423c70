"""Gathers the report's content and fills the templates, which escape all of it."""

import logging
import os
import secrets
import shlex
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import jinja2

from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.explore.counts import count_senses
from shotgun_dist.explore.job import Job
from shotgun_dist.explore.selection import Filters
from shotgun_dist.explore.sources import Sources
from shotgun_dist.explore.targets import find_target
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.lexicon.meanings import Meanings
from shotgun_dist.report.passages import sample_passages
from shotgun_dist.report.rejections import count_rejections
from shotgun_dist.report.sentences import SURE
from shotgun_dist.report.tallies import count_supersenses, try_thresholds
from shotgun_dist.report.words import list_words

log = logging.getLogger(__name__)

_MOVES_SHOWN = 12


def write_report(
    folder: str | os.PathLike[str],
    file: str | os.PathLike[str],
    storage_options: Mapping[str, Any] | None = None,
    inputs: Sequence[str] = (),
    input_storage_options: Mapping[str, Any] | None = None,
) -> None:
    """Write a page about the finished job in `folder`. `inputs` are the places that its input has moved to."""
    if not os.fspath(file).lower().endswith((".html", ".htm")):
        raise UsageError("the output is a web page. Give a file that ends in .html.")
    job = Job.open(folder, storage_options)
    if not job.summary:
        raise ShotgunError(f"the job in {job.output.root.name} is not finished. Run `annotate` again to resume it.")
    sources = Sources(job, inputs, storage_options if input_storage_options is None else input_storage_options)
    target = find_target(job, file, storage_options, sources.files_now())
    meanings, counts = Meanings.installed(load_lexicon()), count_senses(job, None, Filters())
    words, passages = list_words(job, counts, meanings, sources), sample_passages(job, meanings, sources)
    moved = job.summary.get("frequencies", {}).get("moved", [])[:_MOVES_SHOWN]
    page = _template().render(
        name=job.output.root.name.rstrip("/").rpartition("/")[2],
        folder=shlex.quote(job.output.root.name),
        moved_to="".join(f" --input {shlex.quote(place)}" for place in sources.place_names),
        summary=job.summary,
        kept_columns=list(map(shlex.quote, job.input_options.keep_columns)),
        lost=sources.lost,
        touched=sources.touched,
        hint=meanings.hint,
        sure=SURE,
        words=words,
        moved=moved,
        moved_meanings=meanings.of_keys(move[end] for move in moved for end in ("from", "to")),
        thresholds=try_thresholds(job),
        supersenses=count_supersenses(counts, meanings.lexicon),
        passages=passages,
        rejections=count_rejections(job),
        nonce=secrets.token_urlsafe(),
    )
    with target.writing() as stream, target.guard("write"):
        stream.write(page.encode(errors="replace"))
    for cause in list(sources.lost.values())[:1]:
        log.warning("The page lacks some sentences: %s", cause)
    sources.warn_of_changes()


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.globals["inline"] = lambda path: files(__package__).joinpath(path).read_text("utf-8")
    environment.filters.update(number="{:,}".format, percent=lambda x: "<1%" if 0 < x < 0.005 else f"{x:.0%}")
    return environment.get_template("page.html")
