"""What is known of a sense before its context is read."""

import numpy as np


def log_prior(counts: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Unnormalised. The rank orders the senses that no corpus has shown."""
    return np.log(counts + 0.5 / (1 + ranks)).astype(np.float32)
