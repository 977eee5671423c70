"""Sentences, tokens, tags, and each content word's readings."""

from shotgun_dist.text.reader import read_tagged, read_texts
from shotgun_dist.text.tagged import TaggedWord, running_text
from shotgun_dist.text.words import Tokens, Words

__all__ = ["TaggedWord", "Tokens", "Words", "read_tagged", "read_texts", "running_text"]
