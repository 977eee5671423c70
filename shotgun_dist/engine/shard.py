"""Reading, annotating and publishing one shard: the same function in this process and in a Ray task."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Self, TypeVar

from shotgun_dist.annotator.pipeline import Annotated, Pipeline, Segmentations
from shotgun_dist.annotator.recalling import Recalled
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.parts import Parts, Publisher
from shotgun_dist.corpus.plan import Shard, Stream, Work, batches
from shotgun_dist.corpus.records import Document, PassedOver, Record, Rejection
from shotgun_dist.errors import ShotgunError
from shotgun_dist.text import Segmentation

HARMLESS_TEXT = "The bank lends money."
_BATCH_CHARS = 2**20
_SPLIT_WAYS = 8  # Each split that holds a crashing document costs a worker, so halving would be slow.

Result = TypeVar("Result")
Item = TypeVar("Item")
Annotate = Callable[[Sequence[str], Segmentations], Annotated]
AnnotateSections = Callable[[str, Segmentation | None], Iterator[Annotated]]  # As `Pipeline.annotate_sections`.
Finished = tuple[str, Counter[str]]  # A shard's name and counts.
Failed = dict[tuple[str, int], Rejection]  # By source and position.


@dataclass(frozen=True)
class Routes:
    """The ways in which documents are annotated: one at a time by the first that applies, or else `together`."""

    together: Annotate
    in_sections: AnnotateSections
    is_long: Callable[[str], bool]
    fanned_out: AnnotateSections | None = None
    fan_out_words: int = 0

    @classmethod
    def within(cls, pipeline: Pipeline, recalled: Recalled | None) -> Self:
        """All in this process."""
        together = partial(recalled.annotate, pipeline) if recalled else pipeline.annotate_documents
        return cls(together, pipeline.annotate_sections, pipeline.is_long)

    def alone(self, document: Document) -> AnnotateSections | None:
        if self.fanned_out and has_words(document, self.fan_out_words):
            return self.fanned_out
        return self.in_sections if self.is_long(document.text) else None


class _Spoilt(Exception):
    """A document failed after some of its rows were written."""


def has_words(document: Document, words: int) -> bool:
    return len(document.text) >= words and len(document.text.split(maxsplit=words)) >= words


def run_shard(shard: Shard, options: InputOptions, publisher: Publisher, routes: Routes) -> Finished:
    """Rows cannot be taken back. So if a long document fails halfway, the shard is begun again without it."""
    failed: Failed = {}
    while True:
        with suppress(_Spoilt), Parts(publisher.schemas) as parts:
            for batch in batches(shard.read(options), _BATCH_CHARS):
                _add_batch(parts, batch, routes, failed)
            publisher.publish(shard.name, parts)
            return shard.name, parts.counts


def shards_of(work: Iterable[Work], options: InputOptions, done: Collection[str]) -> Iterator[Shard]:
    for item in work:
        yield from item.shards(options, done) if isinstance(item, Stream) else [item]


def _add_batch(parts: Parts, batch: list[Record], routes: Routes, failed: Failed) -> None:
    parts.reject([record for record in batch if isinstance(record, Rejection)])
    parts.pass_over([record for record in batch if isinstance(record, PassedOver)])
    for route, group in groupby((record for record in batch if isinstance(record, Document)), routes.alone):
        if route is None:
            _add_together(parts, list(group), routes.together)
            continue
        for document in group:
            if _add_alone(parts, document, route, failed):
                parts.counts["fanned_out"] += route is routes.fanned_out


def _add_together(parts: Parts, documents: list[Document], annotate: Annotate) -> None:
    """If that fails, narrow it down, so that a document costs only itself."""
    result = attempt(lambda: annotate([each.text for each in documents], [each.segmentation for each in documents]))
    if isinstance(result, Annotated):
        parts.add(documents, *result)
    elif len(documents) == 1:
        require_working(lambda text: annotate([text], None))
        parts.reject([Rejection(documents[0].source, documents[0].position, result)])
    else:
        for some in split_up(documents):
            _add_together(parts, some, annotate)


def split_up(suspects: Sequence[Item]) -> list[list[Item]]:
    """Smaller groups, in which to look for the one that fails."""
    size = -(-len(suspects) // _SPLIT_WAYS)
    return [list(suspects[start : start + size]) for start in range(0, len(suspects), size)]


def _add_alone(parts: Parts, document: Document, annotate: AnnotateSections, failed: Failed) -> bool:
    """Write each section's rows as they come. Says whether the document went through."""
    place, rows_before = (document.source, document.position), parts.counts["annotations"]
    if place not in failed:
        pieces = annotate(document.text, document.segmentation)
        while isinstance(result := attempt(lambda: next(pieces, None)), Annotated):
            parts.add([document], *result)
            del result  # Or it would stay in memory while the next is made.
        if result is None:
            return True
        require_working(lambda text: list(annotate(text, None)))
        failed[place] = Rejection(*place, result)
        if parts.counts["annotations"] > rows_before:
            raise _Spoilt
    parts.reject([failed[place]])
    return False


def attempt(work: Callable[[], Result]) -> Result | str:
    """The result, or a cause that may lie with a document."""
    try:
        return work()
    except (ShotgunError, OSError):  # The machine's fault, not a document's.
        raise
    except Exception as error:
        _reraise_interrupt(error)
        return " ".join(f"annotating it failed ({type(error).__name__}: {error})".split())


def require_working(annotate: Callable[[str], object]) -> None:
    """A fault that any text meets must stop the job, or it would finish with every document rejected."""
    try:
        annotate(HARMLESS_TEXT)
    except ShotgunError:
        raise
    except Exception as error:
        _reraise_interrupt(error)
        raise ShotgunError(f"no text can be annotated ({error}). Check the memory and the installation.") from error


def _reraise_interrupt(error: BaseException | None) -> None:
    """Ctrl-C inside a Numba kernel comes out as a SystemError."""
    while error:
        if isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt
        error = error.__cause__ or error.__context__
