"""Sentences, tokens, tags, and each content word's readings."""

from shotgun_dist.text.reader import Reader
from shotgun_dist.text.tagged import TaggedWord, running_text
from shotgun_dist.text.words import Segmentation, Tokens, Words

__all__ = ["Reader", "Segmentation", "TaggedWord", "Tokens", "Words", "running_text"]
