"""Text in, a table of senses out."""

from shotgun_dist.annotator.compiling import announce_compiling
from shotgun_dist.annotator.pipeline import MAX_DOCUMENT_CHARS, Annotated, Annotator, Space

__all__ = ["MAX_DOCUMENT_CHARS", "Annotated", "Annotator", "Space"]

announce_compiling()
