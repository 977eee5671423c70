"""A job's first pass: its workers draw a sample of the input and read it."""

from collections.abc import Sequence
from functools import partial

from shotgun_dist.annotator import Pipeline
from shotgun_dist.annotator.learning import Observation, learn_frequencies, observe_texts, recalling
from shotgun_dist.annotator.stored_frequencies import store_frequencies
from shotgun_dist.corpus.excerpts import Excerpt, Visit, draw_excerpts, plan_visits, sample_texts
from shotgun_dist.corpus.inputs import InputFile
from shotgun_dist.corpus.manifest import Claim
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.parts import Publisher
from shotgun_dist.corpus.plan import pack
from shotgun_dist.engine.shard import require_working, reraise_interrupt
from shotgun_dist.engine.workers import Workers
from shotgun_dist.errors import ShotgunError

_TASK_CHARS = 120_000


def learn(
    pipeline: Pipeline, workers: Workers, head_start: bool, claim: Claim, options: InputOptions, publisher: Publisher
) -> Pipeline:
    """The pipeline with the frequencies of the job's first files, which are stored in the job."""
    workers.load(pipeline, head_start)
    observations = observe_input(workers, claim.first_files, options)
    frequencies = learn_frequencies(pipeline, observations)
    publisher.require_ownership()
    fitted = pipeline.with_frequencies(store_frequencies(publisher.output, claim.job, frequencies, pipeline.lexicon))
    return recalling(fitted, observations)


def observe_input(workers: Workers, files: Sequence[InputFile], options: InputOptions) -> list[Observation]:
    texts = sample_texts(workers.map(partial(_draw, options), plan_visits(files, options)))
    tasks = list(pack(((text, len(text)) for text in texts), _TASK_CHARS))
    return [observation for observations in workers.map(_observe, tasks) for observation in observations]


def _draw(options: InputOptions, _: Pipeline, visits: Sequence[Visit]) -> list[Excerpt]:
    return draw_excerpts(visits, options)


def _observe(pipeline: Pipeline, texts: Sequence[str]) -> list[Observation]:
    """A text that cannot be annotated is left out. Its shard will report it."""
    try:
        return [observe_texts(pipeline, texts)]
    except (ShotgunError, OSError, MemoryError):  # The machine's fault, not a text's.
        raise
    except Exception as error:
        reraise_interrupt(error)
    if len(texts) == 1:
        require_working(lambda text: pipeline.annotate_documents([text]))
        return []
    return _observe(pipeline, texts[: len(texts) // 2]) + _observe(pipeline, texts[len(texts) // 2 :])
