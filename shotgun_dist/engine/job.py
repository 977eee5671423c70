"""A job from start to finish: find the input, claim the output, run what is left, and sum up."""

import logging
import os
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import Any

from shotgun_dist.annotator import Annotator
from shotgun_dist.corpus import manifest
from shotgun_dist.corpus.inputs import Inputs, find_inputs
from shotgun_dist.corpus.options import InputOptions, require_count
from shotgun_dist.corpus.output import EMPTY_PART, Output
from shotgun_dist.corpus.parts import Parts, Publisher, table_schemas
from shotgun_dist.corpus.sample import check_options, take_sample
from shotgun_dist.corpus.storage import Location
from shotgun_dist.engine import sizing
from shotgun_dist.engine.rounds import Runner, run_to_end
from shotgun_dist.engine.shard import run_here

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
COUNTS = ("documents", "words", "annotations", "rejected", "fanned_out")
_EXAMPLES = 5


def annotate_corpus(
    inputs: PathLike | Sequence[PathLike],
    output: PathLike,
    method: str | None = None,
    *,
    workers: int | None = None,
    address: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    text_field: str = "text",
    id_field: str | None = None,
    keep_columns: Sequence[str] = (),
    limit: int | None = None,
    fan_out_words: int | None = None,
    shard_words: int | None = None,
    overwrite: bool = False,
    dry_run: bool = False,
    progress: bool | None = None,
    storage_options: Mapping[str, Any] | None = None,
    output_storage_options: Mapping[str, Any] | None = None,
    **method_options: Any,
) -> dict[str, Any]:
    """Annotate files, folders and globs into the folder `output`, or resume doing so.

    The arguments are the options of `shotgun-dist annotate`; `method_options` are those of `Annotator`. A progress
    bar shows on a terminal unless `progress` says otherwise. Returns the content of `_summary.json`, or with
    `dry_run` the plan. Rejected records raise nothing: see the summary's `rejected`.
    """
    for option, value in (("--workers", workers), ("--fan-out-words", fan_out_words), ("--shard-words", shard_words)):
        require_count(option, value)
    options = InputOptions(
        format=format,
        encoding=encoding,
        text_field=text_field,
        id_field=id_field,
        keep_columns=keep_columns,
        limit=limit,
    )
    annotator = Annotator(method, **method_options)
    out = Output(Location.parse(output, storage_options if output_storage_options is None else output_storage_options))
    named = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    found = find_inputs([Location.parse(path, storage_options) for path in named], out.root, options)
    job = _Job(annotator, found, options, out, shard_words, fan_out_words)
    address = address or (None if workers == 1 else _ambient_address())
    if dry_run:
        return job.estimate(workers, overwrite)
    return job.run(workers, address, overwrite, progress)


def _ambient_address() -> str | None:
    """`ray job submit` sets RAY_ADDRESS, and a program that has started Ray means to use it."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        return "auto"
    return os.environ.get("RAY_ADDRESS")


class _Job:
    def __init__(
        self,
        annotator: Annotator,
        inputs: Inputs,
        options: InputOptions,
        output: Output,
        shard_words: int | None,
        fan_out_words: int | None,
    ) -> None:
        self.annotator, self.inputs, self.options, self.output = annotator, inputs, options, output
        for name, reason in islice(inputs.passed_over.items(), _EXAMPLES):
            log.warning("Passed over %s: %s.", name, reason)
        if len(inputs.passed_over) > _EXAMPLES:
            log.warning("Passed over %s more files, which the summary lists.", len(inputs.passed_over) - _EXAMPLES)
        check_options(inputs.files, options)
        self.sample = take_sample(inputs.files, options)
        self.shard_words = shard_words or sizing.default_shard_words(self.sample.words, annotator.words_per_second)
        self.fan_out_words = fan_out_words or sizing.default_fan_out_words(annotator.words_per_second)
        about = annotator.describe()
        self.request = manifest.Request(about, options, inputs.files, self.shard_words * sizing.BYTES_PER_WORD)
        self.schemas = table_schemas(annotator.schema, options.keep_columns, about)

    def run(self, workers: int | None, address: str | None, overwrite: bool, progress: bool | None) -> dict[str, Any]:
        with ExitStack() as stack:
            # Whatever can refuse the job comes before --overwrite deletes anything.
            if address:
                from shotgun_dist.engine import cluster

                stack.enter_context(cluster.connect(address))
                cluster.require_shared(self.output, self.inputs.files)
            claim = manifest.claim(self.output, self.request, overwrite)
            publisher = Publisher(self.output, claim.job, self.schemas)
            publisher.publish(EMPTY_PART, Parts(self.schemas), always_errors=True)
            done = self.output.done(claim.job)
            counts = dict(self.output.counts(claim.job, done))
            if not all(item.is_done(done) for item in claim.work):
                self.output.summary.remove()
                words = self._words_left(counts)
                runner = self._runner(stack, publisher, workers or (None if address else self._workers(words)), address)
                run_to_end(runner, claim, publisher, counts, words, progress)
        summary = self._summary(claim.job, counts)
        publisher.require_ownership()
        return manifest.finish(self.output, claim, summary)

    def estimate(self, workers: int | None, overwrite: bool) -> dict[str, Any]:
        claim = manifest.claim(self.output, self.request, overwrite, write=False)
        done = set() if overwrite else self.output.done(claim.job)
        finished = all(item.is_done(done) for item in claim.work)
        words = 0 if finished else self._words_left(dict(self.output.counts(claim.job, done)))
        workers = workers or self._workers(words)
        seconds, size = sizing.trial(self.annotator, self.sample.documents, self.schemas)
        return {
            "files": len(self.inputs.files),
            "input_bytes": sum(file.size for file in self.inputs.files),
            "shards_done": len(done),
            "shard_words": self.shard_words,
            "workers": workers,
            "estimated_words": words,
            "estimated_seconds": words * seconds / workers + (sizing.RAY_START_SECONDS if workers > 1 else 0),
            "estimated_output_bytes": round(words * size),
            "passed_over": self.inputs.passed_over,
        }

    def _words_left(self, counts: Mapping[str, Counter[str]]) -> int:
        return max(self.sample.words - sum(shard["words"] for shard in counts.values()), 0)

    def _workers(self, words: int) -> int:
        longest = max((len(document.text) for document in self.sample.documents), default=0) / sizing.BYTES_PER_WORD
        shards = words / (self.shard_words if longest >= self.fan_out_words else max(self.shard_words, longest))
        return sizing.default_workers(words / self.annotator.words_per_second, shards)

    def _runner(self, stack: ExitStack, publisher: Publisher, workers: int | None, address: str | None) -> Runner:
        if workers == 1 and not address:
            return partial(run_here, self.annotator, self.options, publisher)
        from shotgun_dist.engine.local import local_ray

        if not address:
            self.annotator.warm_up()  # Or every worker would compile the kernels at once.
            log.info("Starting %s workers.", workers)
            stack.enter_context(local_ray(workers))
        from shotgun_dist.engine import scheduler, shipping, tasks

        recipe = shipping.ship(self.annotator) if address else shipping.Recipe(self.annotator.settings)
        assignment = tasks.Assignment(recipe, self.options, publisher, self.fan_out_words, workers)
        return partial(scheduler.run_on_ray, assignment, own_ray=not address)

    def _summary(self, job: str, counts: Mapping[str, Counter[str]]) -> dict[str, Any]:
        total: Counter[str] = Counter()
        for shard in counts.values():
            total.update(shard)
        return {
            **{name: total[name] for name in COUNTS},
            "statuses": {key.removeprefix("status:"): total[key] for key in sorted(total) if key.startswith("status:")},
            "files": len(self.inputs.files),
            "shards": len(counts),
            "first_rejections": [str(rejection) for rejection in islice(self.output.rejections(job), _EXAMPLES)],
            "passed_over": self.inputs.passed_over,
            **self.request.settings,
        }
