"""Showing users' text on a terminal."""

import logging


def printable(text: str) -> str:
    """Control characters spelt out, as `\\x1b`, so that the terminal does not obey them."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class PrintableLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(printable, super().format(record).split("\n")))
