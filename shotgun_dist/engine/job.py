"""A job from start to finish: find the input, claim the output, run what is left, and sum up."""

from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from shotgun_dist.annotator import Pipeline, load_pipeline
from shotgun_dist.annotator.stored_frequencies import frequencies_of_job, store_frequencies, stored_frequencies
from shotgun_dist.corpus import manifest
from shotgun_dist.corpus.inputs import find_inputs
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.output import EMPTY_PART, Output
from shotgun_dist.corpus.parts import Parts, Publisher, table_schemas
from shotgun_dist.corpus.sample import check_options, take_sample
from shotgun_dist.corpus.storage import Location
from shotgun_dist.corpus.summary import summarise, warn_of_passed_over
from shotgun_dist.engine import sizing
from shotgun_dist.engine.address import cluster_address
from shotgun_dist.engine.learning import learn
from shotgun_dist.engine.options import JobArguments
from shotgun_dist.engine.rounds import persistently, run_to_end
from shotgun_dist.engine.workers import Workers, on_cluster, on_this_machine
from shotgun_dist.methods import find_method
from shotgun_dist.options import function_taking, values_of
from shotgun_dist.settings import LEARN, Settings

_GLANCE_SECONDS, _DRY_RUN_SECONDS = 0.15, 2  # The trials that choose the workers, and that estimate a job.


@function_taking(JobArguments)
def annotate_corpus(arguments: JobArguments) -> dict[str, Any]:
    """Annotate files, folders and globs into the folder `output`, or resume doing so.

    The keywords are the options of `shotgun-dist annotate`. A progress bar shows on a terminal unless `progress`
    says otherwise. Returns the content of `_summary.json`, or with `dry_run` the plan. Rejected records raise
    nothing: see the summary's `rejected` and `files_cut_short`.
    """
    return run_job(arguments)


def run_job(arguments: JobArguments) -> dict[str, Any]:
    if arguments.dry_run:
        return _Job(arguments).estimate()
    address = cluster_address(arguments.address, arguments.workers)
    with ExitStack() as stack:
        # If it is known to be wanted, Ray starts while the input is sampled and the method is loaded.
        early = stack.enter_context(on_this_machine(arguments.workers)) if arguments.workers and not address else None
        return _Job(arguments).run(stack, address, early)


class _Job:
    def __init__(self, arguments: JobArguments) -> None:
        self.arguments = arguments
        self.options = options = InputOptions(**values_of(InputOptions, arguments))
        settings = Settings(**values_of(Settings, arguments))
        method = find_method(settings)  # Refuses options that do not apply, before any file is read.
        self.learns = method.takes("frequencies") and settings.frequencies in (None, LEARN)
        storage, own_storage = arguments.storage_options, arguments.output_storage_options
        own_storage = storage if own_storage is None else own_storage
        self.output = Output(Location.parse(arguments.output, own_storage))
        places = [Location.parse(path, storage) for path in arguments.input_paths]
        self.inputs = inputs = find_inputs(places, self.output.root, options)
        warn_of_passed_over(inputs.passed_over)
        check_options(inputs.files, options)
        self.sample = take_sample(inputs.files, options)
        pipeline = load_pipeline(replace(settings, frequencies=None))
        if settings.earlier_job is not None:
            pipeline = pipeline.with_frequencies(
                frequencies_of_job(settings.earlier_job, own_storage, pipeline.lexicon)
            )
        self.pipeline, speed, about = pipeline, pipeline.words_per_second, pipeline.describe()
        if self.learns:
            about["settings"]["frequencies"] = LEARN
        self.shard_words = arguments.shard_words or sizing.default_shard_words(self.sample.words, speed)
        self.fan_out_words = arguments.fan_out_words or sizing.default_fan_out_words(speed)
        self.request = manifest.Request(about, options, inputs.files, self.shard_words * sizing.BYTES_PER_WORD)
        self.schemas = table_schemas(pipeline.schema, options.keep_columns, about)

    def run(self, stack: ExitStack, address: str | None, workers: Workers | None) -> dict[str, Any]:
        """Without an address or workers, the job starts as many as pay. Whatever it starts ends with `stack`."""
        overwrite = self.arguments.overwrite
        if not overwrite and (old := manifest.finished_by_another_release(self.output, self.request)):
            return old
        if address:  # Whatever can refuse the job comes before --overwrite deletes anything.
            workers = stack.enter_context(on_cluster(address, self.arguments.workers, self.output, self.inputs.files))
        # An earlier run may have died of a document, which only a worker can meet in safety.
        is_new = overwrite or not self.output.manifest.info()
        claim = manifest.claim(self.output, self.request, overwrite)
        publisher = Publisher(self.output, claim.job, self.schemas)
        with Parts(self.schemas) as empty:
            publisher.publish(EMPTY_PART, empty, always_errors=True)
        done = self.output.done(claim.job)
        counts = dict(self.output.counts(claim.job, done))
        pipeline, must_learn = self._with_stored_frequencies(claim)
        if not all(item.is_done(done) for item in claim.work):
            self.output.summary.remove()
            words = self._words_left(counts)
            workers = workers or stack.enter_context(on_this_machine(self._workers_that_pay(words)))
            first_pass = partial(learn, pipeline, workers, is_new, claim, self.options, publisher)
            pipeline, recalled = persistently(first_pass) if must_learn else (pipeline, None)
            workers.load(pipeline, is_new, recalled)
            runner = partial(workers.run, self.options, publisher, self.fan_out_words)
            run_to_end(runner, claim, publisher, counts, words, self.arguments.progress)
        summary = summarise(self.output, claim.job, self.inputs, counts) | self.request.settings
        if learned := pipeline.frequencies:
            summary["frequencies"] = {"digest": learned.digest, "sampled_words": learned.words, "moved": learned.moved}
        publisher.require_ownership()
        return manifest.finish(self.output, claim, summary)

    def _with_stored_frequencies(self, claim: manifest.Claim) -> tuple[Pipeline, bool]:
        """The pipeline, and whether its frequencies are still to be learned. Borrowed ones are stored here too."""
        pipeline = self.pipeline
        if pipeline.frequencies:
            store_frequencies(self.output, claim.job, pipeline.frequencies, pipeline.lexicon)
        stored = stored_frequencies(self.output, claim.job, pipeline.lexicon) if self.learns else None
        return pipeline.with_frequencies(stored), self.learns and stored is None

    def estimate(self) -> dict[str, Any]:
        overwrite = self.arguments.overwrite
        claim = manifest.claim(self.output, self.request, overwrite, write=False)
        done = set() if overwrite else self.output.done(claim.job)
        finished = all(item.is_done(done) for item in claim.work)
        words = 0 if finished else self._words_left(dict(self.output.counts(claim.job, done)))
        workers = self.arguments.workers or self._workers_that_pay(words)
        trial = sizing.trial(self.pipeline, self.sample.documents, self.schemas, _DRY_RUN_SECONDS)
        return {
            "files": len(self.inputs.files),
            "input_bytes": sum(file.size for file in self.inputs.files),
            "shards_done": len(done),
            "shard_words": self.shard_words,
            "workers": workers,
            "estimated_words": words,
            "estimated_seconds": sizing.job_seconds(words * trial.seconds, workers, sizing.ray_start_seconds()),
            "estimated_output_bytes": round(words * trial.bytes),
            "passed_over": self.inputs.passed_over,
        }

    def _words_left(self, counts: Mapping[str, Counter[str]]) -> int:
        return max(self.sample.words - sum(shard["words"] for shard in counts.values()), 0)

    def _workers_that_pay(self, words: int) -> int:
        longest = self.sample.longest / sizing.BYTES_PER_WORD
        shards = words / (self.shard_words if longest >= self.fan_out_words else max(self.shard_words, longest))
        if shards < 2:
            return 1
        trial = sizing.trial(self.pipeline, self.sample.documents, self.schemas, _GLANCE_SECONDS)
        return sizing.default_workers(words * trial.seconds, shards, sizing.ray_start_seconds())
