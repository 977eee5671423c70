"""The cores and memory that this process may use."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def usable_cores() -> int:
    """Counts a container's CPU quota and the process's affinity."""
    from joblib import cpu_count

    return cpu_count()


def usable_memory(root: Path = Path("/")) -> int:
    """In bytes. Counts the limit of a container, or of a scheduler's job."""
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else 2**40
    limits = [installed]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # Absent, or "max".
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> Iterator[Path]:
    """Of the process's control group and each above it. A container sees its own group as the topmost."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        for level in (path := Path(group.lstrip("/")), *path.parents):
            if not controllers:  # Version 2.
                yield root / "sys/fs/cgroup" / level / "memory.max"
            elif "memory" in controllers.split(","):
                yield root / "sys/fs/cgroup/memory" / level / "memory.limit_in_bytes"
