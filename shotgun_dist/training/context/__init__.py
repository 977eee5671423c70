"""Trains the `context` and `fast` models."""
