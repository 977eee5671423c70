"""Scores methods on sense-annotated text."""
