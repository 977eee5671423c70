"""Learning from a user's examples file: its rows, the words that they mark, and the senses that they teach."""
