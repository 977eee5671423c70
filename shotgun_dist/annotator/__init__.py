"""Text in, a table of senses out."""

from shotgun_dist.annotator.api import Annotator
from shotgun_dist.annotator.compiling import announce_compiling
from shotgun_dist.annotator.loading import load_pipeline
from shotgun_dist.annotator.pipeline import MAX_DOCUMENT_CHARS, Pipeline, Space
from shotgun_dist.annotator.tables import Annotated, Choices

__all__ = ["MAX_DOCUMENT_CHARS", "Annotated", "Annotator", "Choices", "Pipeline", "Space", "load_pipeline"]

announce_compiling()
