"""Figures for other tools that these benchmarks do not measure. docs/benchmarks.md says where each comes from."""

PEER_F1 = {"NLTK": 44.9, "pywsd": 61.1}

_YARDSTICK = 17_000  # words per CPU second, on the machine where UKB and the Java were timed
# Speed as a ratio to the yardstick, and F1. A content word is taken as two words, and a sentence as 25.
ELSEWHERE = {
    "ShotgunWSD 2.0, Java": (2 * 14 / _YARDSTICK, 63.8),
    "UKB": (420 / _YARDSTICK, 67.3),
    "Ettin-150m-WSD": (25 * 4 / _YARDSTICK, 80.1),
}
