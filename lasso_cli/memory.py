"""Refuse a job that cannot fit in memory, before it allocates."""

import os
from pathlib import Path
lazy import resource

from lasso_cli.errors import LimitError

CGROUP_LIMIT_FILES = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"
MAX_MEMORY_SHARE = 0.8


def require_memory(byte_count: float, cause: str) -> None:
    limit = get_memory_limit()
    if byte_count > MAX_MEMORY_SHARE * limit:
        raise LimitError(
            f"This needs about {byte_count / 1e9:,.1f} GB, and {limit / 1e9:,.1f} GB is available: "
            + cause
        )


def get_memory_limit() -> float:
    """The bytes that this process may use: the least of the machine's, container's and ulimit's."""
    if not hasattr(os, "sysconf"):
        return float("inf")
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for file in CGROUP_LIMIT_FILES:
        text = Path(file).read_text().strip() if os.access(file, os.R_OK) else ""
        limits.append(int(text) if text.isdigit() else 0)
    return min(limit for limit in limits if limit > 0)
