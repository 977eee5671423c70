"""Reads a job's output for people and for other tools: counts of senses, concordances and exports."""
