"""A job from start to finish: find the input, claim the output, run what is left, and sum up."""

import logging
import os
import sys
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import Any

from shotgun_dist.annotator import load_pipeline
from shotgun_dist.corpus import manifest
from shotgun_dist.corpus.inputs import find_inputs
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.output import EMPTY_PART, Output
from shotgun_dist.corpus.parts import Parts, Publisher, table_schemas
from shotgun_dist.corpus.sample import check_options, take_sample
from shotgun_dist.corpus.storage import Location
from shotgun_dist.engine import sizing
from shotgun_dist.engine.options import JobArguments
from shotgun_dist.engine.rounds import Runner, run_to_end
from shotgun_dist.engine.shard import run_here
from shotgun_dist.methods import find_method
from shotgun_dist.options import function_taking, values_of
from shotgun_dist.settings import Settings

log = logging.getLogger(__name__)

COUNTS = ("documents", "words", "annotations", "rejected", "fanned_out")
_EXAMPLES = 5


@function_taking(JobArguments)
def annotate_corpus(arguments: JobArguments) -> dict[str, Any]:
    """Annotate files, folders and globs into the folder `output`, or resume doing so.

    The keywords are the options of `shotgun-dist annotate`. A progress bar shows on a terminal unless `progress`
    says otherwise. Returns the content of `_summary.json`, or with `dry_run` the plan. Rejected records raise
    nothing: see the summary's `rejected` and `files_cut_short`.
    """
    return run_job(arguments)


def run_job(arguments: JobArguments) -> dict[str, Any]:
    job = _Job(arguments)
    return job.estimate() if arguments.dry_run else job.run()


def _ambient_address() -> str | None:
    """`ray job submit` sets RAY_ADDRESS, and a program that has started Ray means to use it."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        return "auto"
    return os.environ.get("RAY_ADDRESS")


class _Job:
    def __init__(self, arguments: JobArguments) -> None:
        self.arguments = arguments
        self.options = options = InputOptions(**values_of(InputOptions, arguments))
        settings = Settings(**values_of(Settings, arguments))
        find_method(settings)  # Refuses options that do not apply, before any file is read.
        storage, own_storage = arguments.storage_options, arguments.output_storage_options
        self.output = Output(Location.parse(arguments.output, storage if own_storage is None else own_storage))
        places = [Location.parse(path, storage) for path in arguments.input_paths]
        self.inputs = inputs = find_inputs(places, self.output.root, options)
        for name, reason in islice(inputs.passed_over.items(), _EXAMPLES):
            log.warning("Passed over %s: %s.", name, reason)
        if len(inputs.passed_over) > _EXAMPLES:
            log.warning("Passed over %s more files, which the summary lists.", len(inputs.passed_over) - _EXAMPLES)
        check_options(inputs.files, options)
        self.sample = take_sample(inputs.files, options)
        self.pipeline = pipeline = load_pipeline(settings)
        speed, about = pipeline.words_per_second, pipeline.describe()
        self.shard_words = arguments.shard_words or sizing.default_shard_words(self.sample.words, speed)
        self.fan_out_words = arguments.fan_out_words or sizing.default_fan_out_words(speed)
        self.request = manifest.Request(about, options, inputs.files, self.shard_words * sizing.BYTES_PER_WORD)
        self.schemas = table_schemas(pipeline.schema, options.keep_columns, about)

    def run(self) -> dict[str, Any]:
        if not self.arguments.overwrite and (old := manifest.finished_by_another_release(self.output, self.request)):
            return old
        workers = self.arguments.workers
        address = self.arguments.address or (None if workers == 1 else _ambient_address())
        with ExitStack() as stack:
            # Whatever can refuse the job comes before --overwrite deletes anything.
            if address:
                from shotgun_dist.engine import cluster

                stack.enter_context(cluster.connect(address))
                cluster.require_shared(self.output, self.inputs.files)
            claim = manifest.claim(self.output, self.request, self.arguments.overwrite)
            publisher = Publisher(self.output, claim.job, self.schemas)
            publisher.publish(EMPTY_PART, Parts(self.schemas), always_errors=True)
            done = self.output.done(claim.job)
            counts = dict(self.output.counts(claim.job, done))
            if not all(item.is_done(done) for item in claim.work):
                self.output.summary.remove()
                words = self._words_left(counts)
                runner = self._runner(stack, publisher, workers or (None if address else self._workers(words)), address)
                run_to_end(runner, claim, publisher, counts, words, self.arguments.progress)
        summary = self._summary(claim.job, counts)
        publisher.require_ownership()
        return manifest.finish(self.output, claim, summary)

    def estimate(self) -> dict[str, Any]:
        overwrite = self.arguments.overwrite
        claim = manifest.claim(self.output, self.request, overwrite, write=False)
        done = set() if overwrite else self.output.done(claim.job)
        finished = all(item.is_done(done) for item in claim.work)
        words = 0 if finished else self._words_left(dict(self.output.counts(claim.job, done)))
        workers = self.arguments.workers or self._workers(words)
        seconds, size = sizing.trial(self.pipeline, self.sample.documents, self.schemas)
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
        return sizing.default_workers(words / self.pipeline.words_per_second, shards)

    def _runner(self, stack: ExitStack, publisher: Publisher, workers: int | None, address: str | None) -> Runner:
        if workers == 1 and not address:
            return partial(run_here, self.pipeline, self.options, publisher)
        from shotgun_dist.engine.local import local_ray

        if not address:
            self.pipeline.warm_up()  # Or every worker would compile the kernels at once.
            log.info("Starting %s workers.", workers)
            stack.enter_context(local_ray(workers))
        from shotgun_dist.engine import scheduler, shipping, tasks

        shipment = shipping.ship(self.pipeline, with_files=bool(address))
        assignment = tasks.Assignment(shipment, self.options, publisher, self.fan_out_words, workers)
        return partial(scheduler.run_on_ray, assignment, own_ray=not address)

    def _summary(self, job: str, counts: Mapping[str, Counter[str]]) -> dict[str, Any]:
        total: Counter[str] = Counter()
        for shard in counts.values():
            total.update(shard)
        losses = self.output.rejections(job, sorted(name for name, shard in counts.items() if shard["rest_lost"]))
        return {
            **{name: total[name] for name in COUNTS},
            "statuses": {key.removeprefix("status:"): total[key] for key in sorted(total) if key.startswith("status:")},
            "files": len(self.inputs.files),
            "shards": len(counts),
            "first_rejections": [str(rejection) for rejection in islice(self.output.rejections(job), _EXAMPLES)],
            "files_cut_short": {loss.source: loss.cause for loss in losses if loss.rest_lost},
            "passed_over": self.inputs.passed_over,
            **self.request.settings,
        }
