"""Reading, annotating and publishing one shard: the same function in this process and in a Ray task."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from shotgun_dist.annotator.pipeline import Annotated, Segmentations
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.parts import Parts, Publisher
from shotgun_dist.corpus.plan import Shard, Stream, Work, batches
from shotgun_dist.corpus.records import Document, PassedOver, Rejection
from shotgun_dist.errors import ShotgunError

_BATCH_CHARS = 2**20
_SPLIT_WAYS = 8  # Each split that holds a crashing document costs a worker, so halving would be slow.

Annotate = Callable[[Sequence[str], Segmentations], Annotated]
Finished = tuple[str, Counter[str]]  # A shard's name and counts.


@dataclass(frozen=True)
class FanOut:
    """Documents of at least `words` words go to `annotate`, one at a time."""

    words: int
    annotate: Annotate


def has_words(document: Document, words: int) -> bool:
    return len(document.text) >= words and len(document.text.split(maxsplit=words)) >= words


def run_shard(
    shard: Shard, options: InputOptions, publisher: Publisher, annotate: Annotate, fan_out: FanOut | None = None
) -> Finished:
    parts = Parts(publisher.schemas)
    for batch in batches(shard.read(options), _BATCH_CHARS):
        parts.reject([record for record in batch if isinstance(record, Rejection)])
        parts.pass_over([record for record in batch if isinstance(record, PassedOver)])
        documents = [record for record in batch if isinstance(record, Document)]
        for long, group in groupby(documents, lambda document: fan_out and has_words(document, fan_out.words)):
            if long and fan_out:
                parts.counts["fanned_out"] += sum(_add(parts, [document], fan_out.annotate) for document in group)
            else:
                _add(parts, list(group), annotate)
    publisher.publish(shard.name, parts)
    return shard.name, parts.counts


def shards_of(work: Iterable[Work], options: InputOptions, done: Collection[str]) -> Iterator[Shard]:
    for item in work:
        yield from item.shards(options, done) if isinstance(item, Stream) else [item]


def _add(parts: Parts, documents: list[Document], annotate: Annotate) -> bool:
    """Annotate the documents together. If that fails, narrow it down, so that a document costs only itself."""
    try:
        result = annotate([each.text for each in documents], [each.segmentation for each in documents])
    except (ShotgunError, OSError):  # The machine's fault, not a document's.
        raise
    except Exception as error:
        reraise_interrupt(error)
        cause = " ".join(f"annotating it failed ({type(error).__name__}: {error})".split())
    else:
        parts.add(documents, result.annotations, result.documents)
        return True
    if len(documents) == 1:
        require_working(annotate)
        parts.reject([Rejection(documents[0].source, documents[0].position, cause)])
    else:
        size = -(-len(documents) // _SPLIT_WAYS)
        for start in range(0, len(documents), size):
            _add(parts, documents[start : start + size], annotate)
    return False


def require_working(annotate: Annotate) -> None:
    """A fault that any text meets must stop the job, or it would finish with every document rejected."""
    try:
        annotate(["The bank lends money."], None)
    except ShotgunError:
        raise
    except Exception as error:
        reraise_interrupt(error)
        raise ShotgunError(f"no text can be annotated ({error}). Check the memory and the installation.") from error


def reraise_interrupt(error: BaseException | None) -> None:
    """Ctrl-C inside a Numba kernel comes out as a SystemError."""
    while error:
        if isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt
        error = error.__cause__ or error.__context__
