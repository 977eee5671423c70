"""Builds the lexicon and trains the models."""
