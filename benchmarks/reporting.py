"""What the benchmarks share: clocks, memory, Markdown tables, and figures kept for the plot."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import psutil

CACHE = Path(__file__).parent / "cache"
DOCS = Path(__file__).parent.parent / "docs"


def cpu_seconds(function: Callable, *arguments: object) -> float:
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def peak_mb(process: psutil.Process) -> float:
    """Linux keeps the peak, which polling would miss."""
    if sys.platform == "linux":
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        return sum(int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith("VmHWM"))
    return process.memory_info().rss / 1e6


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 2) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|", flush=True)
    for row in rows:
        cells = (f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def save_figures(name: str, figures: dict[str, float]) -> None:
    CACHE.mkdir(exist_ok=True)
    (CACHE / f"{name}.json").write_text(json.dumps(figures))


def load_figures(name: str) -> dict[str, float]:
    return json.loads((CACHE / f"{name}.json").read_bytes())
