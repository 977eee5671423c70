"""What an output folder remembers of its job, and the rules for starting, resuming and finishing one.

The manifest holds the settings, and each plan a batch of input files. Both are created exclusively and never
changed, so two jobs on one folder either agree on every shard or one of them is refused.
"""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import count
from typing import Any

from shotgun_dist import __version__
from shotgun_dist.corpus.inputs import InputFile
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.output import ANNOTATIONS, FORMAT_VERSION, Output, dump_json, parse_json, remove_all
from shotgun_dist.corpus.plan import Work, plan_work
from shotgun_dist.corpus.storage import Location
from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.settings import BUILTIN, LEARN

log = logging.getLogger(__name__)

_AFRESH = "or start afresh with --overwrite, or choose another output"
_EXPORTS = ("csv", "jsonl", "conllu", "vert")
_FILE_NAME = re.compile(rf"\.({'|'.join(_EXPORTS)}|tsv|json|ndjson|txt|xlsx?|xml|html?)(\.(gz|zst|bz2|xz))?$", re.I)


@dataclass(frozen=True)
class Request:
    """The job that the user asks for."""

    annotator: dict[str, Any]
    options: InputOptions
    files: Sequence[InputFile]
    shard_bytes: int  # For files that no stored plan has.

    @property
    def settings(self) -> dict[str, Any]:
        return json.loads(json.dumps({"annotator": self.annotator, "input": asdict(self.options)}))


@dataclass(frozen=True)
class Claim:
    job: str
    work: list[Work]
    plans: int
    first_files: list[InputFile]  # Those that the job began with.


def claim(output: Output, request: Request, overwrite: bool, write: bool = True) -> Claim:
    """Start the job or join it. With `write` off, only say what that would come to."""
    _check_folder(output, overwrite)
    if overwrite and write:
        _clear(output)

    def settle(location: Location, proposal: dict[str, Any] | None) -> dict[str, Any] | None:
        stored = None if overwrite and not write else output.read_json(location)
        if stored or not proposal or not write:
            return stored or proposal
        output.summary.remove()
        return parse_json(location.create(dump_json(proposal), output.state), location)

    first = json.dumps([request.settings, _new_plan(request.files, request.shard_bytes)], sort_keys=True)
    job = hashlib.sha256(first.encode()).hexdigest()[:12]
    proposed = {"format_version": FORMAT_VERSION, "job": job, "release": __version__, **request.settings}
    manifest = settle(output.manifest, proposed)
    assert manifest
    if change := _change_of_release(manifest, request):
        raise ShotgunError(
            f"{output.root.name} was begun {change}, and one job must not mix two kinds of senses. Its parts stay "
            f"readable. Go on with the shotgun-dist that began it, {_AFRESH}."
        )
    _check_settings(output, manifest, request)
    unplanned = {file.source: file for file in request.files}
    work: list[Work] = []
    first_files: list[InputFile] = []
    for number in count():
        if number and unplanned and request.options.limit is not None:
            raise ShotgunError(
                f"{next(iter(unplanned))} is new, and a job with --limit cannot grow. Remove it, {_AFRESH}."
            )
        proposal = _new_plan(list(unplanned.values()), request.shard_bytes) if unplanned else None
        if (plan := settle(_plan_file(output, number), proposal)) is None:
            break
        files = [_take_unchanged(output, unplanned, *entry) for entry in plan["files"]]
        first_files = first_files or files
        work += plan_work(files, request.options, plan["shard_bytes"], len(work))
    return Claim(manifest["job"], work, number, first_files)


def finished_by_another_release(output: Output, request: Request) -> dict[str, Any] | None:
    """The summary of this very job, if another release has left nothing of it to do."""
    _check_folder(output, overwrite=False)
    manifest = output.read_json(output.manifest)
    if not manifest or not (change := _change_of_release(manifest, request)):
        return None
    summary = output.read_json(output.summary)
    if not summary or len(output.done(manifest["job"])) != summary["shards"]:
        return None
    if set(planned_files(output)) != {(file.source, file.size, file.stamp) for file in request.files}:
        return None
    _check_settings(output, manifest, request)
    log.warning("%s was made %s, and is left as it is. --overwrite annotates it anew.", output.root.name, change)
    return {"files_cut_short": {}, **summary}


def planned_files(output: Output) -> Iterator[tuple[str, int, str]]:
    """The source, size and stamp of each input file, as the job found it."""
    for number in count():
        if (plan := output.read_json(_plan_file(output, number))) is None:
            return
        yield from map(tuple, plan["files"])


def finish(output: Output, claimed: Claim, summary: dict[str, Any]) -> dict[str, Any]:
    """Mark the job complete, unless another run has just extended or replaced it. Returns the summary."""
    data = dump_json(summary)
    output.summary.write(data, output.state)
    leftovers = output.leftovers(claimed.job)  # Listed before the check, so that none can be a successor's.
    if output.belongs_to(claimed.job) and not _plan_file(output, claimed.plans).info():
        remove_all(leftovers)
    else:
        output.summary.remove()
    return json.loads(data)


def _plan_file(output: Output, number: int) -> Location:
    return output.state / f"plan-{number:05}.json"


def _new_plan(files: Sequence[InputFile], shard_bytes: int) -> dict[str, Any]:
    return {"shard_bytes": shard_bytes, "files": [[file.source, file.size, file.stamp] for file in files]}


def _check_folder(output: Output, overwrite: bool) -> None:
    name = output.root.name
    if (info := output.root.info()) and info["type"] != "directory":
        raise ShotgunError(f"{name} is a file. Give a folder as the output.")
    # Listed before the manifest is looked for, as a job that starts meanwhile writes its manifest first.
    foreign, parts = output.foreign_names(), output.parts(ANNOTATIONS)
    if output.manifest.info():
        return
    if not info and (file := _FILE_NAME.search(name)):
        exported = file[1].lower() if file[1].lower() in _EXPORTS else "csv"
        raise UsageError(
            f"the output is a folder of Parquet files, and {name} is the name of a file. Give a folder, such as "
            f"senses, and then run `shotgun-dist export senses -o senses.{exported}`."
        )
    if foreign and not parts:
        raise ShotgunError(
            f"{name} holds other files, such as {foreign[0]!r}. Give a new or empty folder as the output."
        )
    if parts and not overwrite:
        raise ShotgunError(f"{name} holds annotations but no manifest. Restore {output.state.name}, {_AFRESH}.")


def _clear(output: Output) -> None:
    """The manifest goes early, which stops any job that is still running here."""
    plans = [output.state / name for name in output.state.children() if name.startswith("plan-")]
    for location in (output.summary, output.manifest, *plans):
        location.remove()
    remove_all(output.leftovers(job=None))


def _change_of_release(manifest: dict[str, Any], request: Request) -> str | None:
    """What in this installation would give other senses than the job has, as the end of a sentence."""
    if manifest["format_version"] != FORMAT_VERSION:
        return "by shotgun-dist 0.1.0"
    before, now = manifest["annotator"], request.settings["annotator"]
    changed = [name for name, _, _ in differences(before["digests"], now["digests"])]
    if before["method"] == now["method"] and _packaged_model(before) and _packaged_model(now):
        changed += ["model"] * (_packaged_model(before) != _packaged_model(now))
    names = " and ".join(changed).replace("_", " ")
    return f"by a shotgun-dist {manifest['release']} that differs in its {names}" if changed else None


def _packaged_model(annotator: dict[str, Any]) -> str | None:
    return None if annotator["method"] == "model" else annotator["settings"].get("model")


def _users_choices(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings less what the release decides. Options that version 1 lacked are filled in."""
    annotator = settings["annotator"]
    options = {"check_language": True, **annotator["settings"]}
    if _packaged_model(annotator):
        del options["model"]
    return {"method": annotator["method"], "options": options, "input": asdict(InputOptions()) | settings["input"]}


def _check_settings(output: Output, manifest: dict[str, Any], request: Request) -> None:
    for name, before, now in differences(_users_choices(manifest), _users_choices(request.settings)):
        if name == "frequencies" and before is None and now in (LEARN, BUILTIN):  # Version 1 had no such choice.
            continue
        raise ShotgunError(
            f"{output.root.name} was begun with {name.replace('_', '-')} {before!r}, and this run has {now!r}. "
            f"Use the same settings, {_AFRESH}."
        )


def differences(before: Any, now: Any, name: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each value that differs between two nested dicts: its key, and what it was and is."""
    if isinstance(before, dict) and isinstance(now, dict):
        for key in before | now:
            yield from differences(before.get(key), now.get(key), key)
    elif before != now:
        yield name, before, now


def _take_unchanged(output: Output, files: dict[str, InputFile], source: str, size: int, stamp: str) -> InputFile:
    if (file := files.pop(source, None)) is None:
        raise ShotgunError(f"{output.root.name} was begun with {source}, which is not in the input. Add it, {_AFRESH}.")
    if (file.size, file.stamp) != (size, stamp):
        raise ShotgunError(f"{source} has changed since {output.root.name} was begun. Restore it, {_AFRESH}.")
    return file
