"""How many processor cores there are to work with."""

import os


def usable_cores() -> int:
    """Count the cores that this process may run on, which on a cluster are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
