"""A job's first pass: its workers draw a sample of the input and read it."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial

from shotgun_dist.annotator import Pipeline
from shotgun_dist.annotator.learning import Batch, Encoded, Observation, learn_frequencies, observe_batch
from shotgun_dist.annotator.recalling import Recalled, recalling_sections
from shotgun_dist.annotator.stored_frequencies import store_frequencies
from shotgun_dist.corpus.excerpts import Excerpt, TextSample, Visit, draw_excerpts, plan_visits, sample_texts
from shotgun_dist.corpus.inputs import InputFile
from shotgun_dist.corpus.manifest import Claim
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.parts import Publisher
from shotgun_dist.corpus.plan import pack
from shotgun_dist.engine.rounds import WorkerDied
from shotgun_dist.engine.shard import HARMLESS_TEXT, attempt, require_working, split_up
from shotgun_dist.engine.workers import Workers
from shotgun_dist.scoring.frequencies import Frequencies

log = logging.getLogger(__name__)

_BATCH_CHARS = 120_000
_QUIET_BATCHES = 8  # So few are done before a user wonders.


def learn(
    pipeline: Pipeline, workers: Workers, head_start: bool, claim: Claim, options: InputOptions, publisher: Publisher
) -> tuple[Pipeline, Recalled | None]:
    """The pipeline with the frequencies of the job's first files, which are stored, and its rows for the sample."""
    workers.load(pipeline, head_start)
    observations = observe_input(pipeline, workers, claim.first_files, options)
    frequencies = learn_frequencies(pipeline, observations)
    publisher.require_ownership()
    frequencies = store_frequencies(publisher.output, claim.job, frequencies, pipeline.lexicon)
    encoded = [observation.encoded for observation in observations if observation.encoded]
    documents, sections = ([each for each in encoded if each.batch.kind == kind] for kind in ("documents", "section"))
    fitted = recalling_sections(pipeline.with_frequencies(frequencies), sections)
    return fitted, _finish_on(workers, frequencies, documents)


def observe_input(
    pipeline: Pipeline, workers: Workers, files: Sequence[InputFile], options: InputOptions
) -> list[Observation]:
    """The workers have loaded the pipeline."""
    sample = sample_texts(workers.map(partial(_draw, options), plan_visits(files, options)))
    batches = list(_batches(pipeline, sample))
    if len(batches) > _QUIET_BATCHES:
        log.info("Learning sense frequencies from a sample.")
    return _observe_on(workers, batches)


def _draw(options: InputOptions, _: Pipeline, visits: Sequence[Visit]) -> list[Excerpt]:
    return draw_excerpts(visits, options)


def _batches(pipeline: Pipeline, sample: TextSample) -> Iterator[Batch]:
    def packed(texts: Sequence[str]) -> Iterator[list[str]]:
        return pack(((text, len(text)) for text in texts), _BATCH_CHARS)

    for long in filter(pipeline.is_long, sample.documents):
        yield from (Batch([section.text], "section") for section in pipeline.cut(long))
    short = [text for text in sample.documents if not pipeline.is_long(text)]
    yield from (Batch(texts, "documents") for texts in packed(short))
    yield from (Batch(texts, "excerpts") for texts in packed(sample.excerpts))


def _observe_on(workers: Workers, batches: Sequence[Batch]) -> list[Observation]:
    """A text that kills its worker is found by narrowing down, and left out. Its shard will report it."""
    try:
        return [observation for observations in workers.map(_observe, batches) for observation in observations]
    except WorkerDied:
        parts = batches if len(batches) > 1 else _split(batches[0])
    if len(parts) == 1:
        workers.map(_observe, [Batch([HARMLESS_TEXT], "excerpts")])  # If any text kills it, the job must stop.
        return []
    return [observation for part in parts for observation in _observe_on(workers, [part])]


def _observe(pipeline: Pipeline, batch: Batch) -> list[Observation]:
    """A text that raises an error is left out too."""
    if isinstance(result := attempt(lambda: observe_batch(pipeline, batch)), Observation):
        return [result]
    if len(batch.texts) == 1:
        require_working(lambda text: observe_batch(pipeline, Batch([text], "excerpts")))
        return []
    return [observation for part in _split(batch) for observation in _observe(pipeline, part)]


def _finish_on(workers: Workers, frequencies: Frequencies, documents: Sequence[Encoded]) -> Recalled | None:
    """Documents that fail here are left to their shards, which can tell which one is at fault."""
    try:
        results = workers.map(partial(_finish, frequencies), documents)
    except WorkerDied:
        return None
    finished = [result for result in results if isinstance(result, Recalled)]
    return Recalled.concatenate(finished) if finished else None


def _finish(frequencies: Frequencies, pipeline: Pipeline, encoded: Encoded) -> Recalled | str:
    return attempt(lambda: Recalled.of(pipeline.with_frequencies(frequencies), encoded))


def _split(batch: Batch) -> list[Batch]:
    return [batch._replace(texts=texts) for texts in split_up(batch.texts)]
