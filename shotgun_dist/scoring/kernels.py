"""What an encoder does between its int8 products, with each row read once. Every row is treated alike and alone.

`levels` turns a row of floats into bytes: it holds a multiplier for each column, then the byte that stands for zero.
`norm` has two rows: a layer norm's gains and its biases.
"""

import numpy as np
from numba import njit

_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_part = njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True)
_f = np.float32

# The normal distribution, less one half, is x times this polynomial in x squared, up to _REACH. GELU is then within
# 0.002, which is far less than a byte can tell. Unlike `erf`, it compiles to vector instructions.
_REACH = _f(3.9)
_NORMAL = tuple(map(_f, (-4.0766626e-07, 2.3683512e-05, -0.00057147021, 0.0075515494, -0.061759728, 0.39573456)))


@_part
def _as_byte(value: np.float32, multiplier: np.float32, zero: np.float32) -> np.uint8:
    return np.uint8(np.int32(min(max(value * multiplier + zero + _f(0.5), _f(0)), _f(255))))


@_part
def _quantize_row(values: np.ndarray, row: int, levels: np.ndarray, quantized: np.ndarray) -> None:
    zero = levels[len(levels) - 1]
    for at in range(values.shape[1]):
        quantized[row, at] = _as_byte(values[row, at], levels[at], zero)


@_part
def _normalize_row(states: np.ndarray, row: int, norm: np.ndarray) -> None:
    total = squares = _f(0)
    for at in range(states.shape[1]):
        total += states[row, at]
        squares += states[row, at] * states[row, at]
    mean = total / _f(states.shape[1])
    scale = _f(1) / np.sqrt(max(squares / _f(states.shape[1]) - mean * mean, _f(1e-12)))
    for at in range(states.shape[1]):
        states[row, at] = (states[row, at] - mean) * scale * norm[0, at] + norm[1, at]


@_kernel
def embed(
    pieces: np.ndarray,
    cases: np.ndarray,
    vectors: np.ndarray,
    scales: np.ndarray,
    of_case: np.ndarray,
    of_position: np.ndarray,
    norm: np.ndarray,
    levels: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The first state of each of a grid of pieces, as floats and as bytes."""
    states = np.empty((pieces.size, vectors.shape[1]), np.float32)
    quantized = np.empty(states.shape, np.uint8)
    for passage in range(pieces.shape[0]):
        for place in range(pieces.shape[1]):
            row, position = passage * pieces.shape[1] + place, min(place, len(of_position) - 1)
            piece, case = pieces[passage, place], cases[passage, place]
            scale = scales[piece]
            for at in range(states.shape[1]):
                states[row, at] = _f(vectors[piece, at]) * scale + of_case[case, at] + of_position[position, at]
            _normalize_row(states, row, norm)
            _quantize_row(states, row, levels, quantized)
    return states, quantized


@_kernel
def add_and_normalize(states: np.ndarray, change: np.ndarray, norm: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Changes the states in place, and gives them as bytes."""
    quantized = np.empty(states.shape, np.uint8)
    for row in range(len(states)):
        for at in range(states.shape[1]):
            states[row, at] += change[row, at]
        _normalize_row(states, row, norm)
        _quantize_row(states, row, levels, quantized)
    return quantized


@_kernel
def gelu(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """As bytes."""
    quantized, zero = np.empty(values.shape, np.uint8), levels[len(levels) - 1]
    for row in range(len(values)):
        for at in range(values.shape[1]):
            near = min(max(values[row, at], -_REACH), _REACH)
            series = _f(0)
            for coefficient in _NORMAL:
                series = series * (near * near) + coefficient
            quantized[row, at] = _as_byte(values[row, at] * (_f(0.5) + near * series), levels[at], zero)
    return quantized


@_kernel
def pool(
    states: np.ndarray, spans: np.ndarray, kinds: np.ndarray, of_kind: np.ndarray, levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's state, as floats and as bytes: the mean of its first and last piece's, plus its kind's vector."""
    words = np.empty((len(kinds), states.shape[1]), np.float32)
    quantized = np.empty(words.shape, np.uint8)
    for word in range(len(kinds)):
        first, last, kind = spans[0, word], spans[1, word], kinds[word]
        for at in range(states.shape[1]):
            words[word, at] = (states[first, at] + states[last, at]) * _f(0.5) + of_kind[kind, at]
        _quantize_row(words, word, levels, quantized)
    return words, quantized


@_part
def _exp(value: np.float32) -> np.float32:
    """For values up to 0: the 32nd power of a short series for a 32nd of the value."""
    small = max(value, _f(-20)) * _f(1 / 32)
    power = _f(1) + small * (_f(1) + small * (_f(1 / 2) + small * (_f(1 / 6) + small * _f(1 / 24))))
    for _ in range(5):
        power *= power
    return power


@_kernel
def attend(
    queries: np.ndarray, memory: np.ndarray, starts: np.ndarray, length: int, head_size: int, levels: np.ndarray
) -> np.ndarray:
    """What each query takes from the `length` rows of memory from its start, as bytes. A row has keys, then values."""
    width, size = np.uint64(queries.shape[1]), np.uint64(head_size)  # Unsigned indices need no check for wrapping.
    taken, quantized = np.zeros(queries.shape, np.float32), np.empty(queries.shape, np.uint8)
    weights, scale = np.empty(length, np.float32), _f(1) / np.sqrt(_f(head_size))
    for word in range(len(queries)):
        start = starts[word]
        for head in range(np.uint64(0), width, size):
            most = _f(-1e30)
            for piece in range(length):
                product = _f(0)
                for at in range(size):
                    product += queries[word, head + at] * memory[start + piece, head + at]
                weights[piece], most = product, max(most, product)
            total = _f(0)
            for piece in range(length):
                weights[piece] = _exp((weights[piece] - most) * scale)
                total += weights[piece]
            for piece in range(length):
                weight = weights[piece] / total
                for at in range(size):
                    taken[word, head + at] += weight * memory[start + piece, width + head + at]
        _quantize_row(taken, word, levels, quantized)
    return quantized


@_kernel
def quantize(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    quantized = np.empty(values.shape, np.uint8)
    for row in range(len(values)):
        _quantize_row(values, row, levels, quantized)
    return quantized
