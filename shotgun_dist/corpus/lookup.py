"""Finding a document of the output again in the input, since the output holds no running text."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from shotgun_dist.corpus.inputs import describe_file
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.readers import Piece, is_splittable, read_piece
from shotgun_dist.corpus.records import Document
from shotgun_dist.corpus.storage import Location
from shotgun_dist.errors import ShotgunError

_RECORDS_SEARCHED = 1000


def find_text(source: str, position: int, options: InputOptions, storage: Mapping[str, Any] | None) -> str | None:
    """None if the file is gone, or if the record lies deep in a file that must be read from its start."""
    with suppress(ShotgunError):
        location = Location.parse(source, storage)
        if (info := location.info()) and (file := describe_file(location, info, options)):
            piece = Piece(file, (position, position + 1)) if is_splittable(file, options) else Piece(file)
            for record in islice(read_piece(piece, options), _RECORDS_SEARCHED):
                if isinstance(record, Document) and record.position == position:
                    return record.text
    return None
