"""A limit on memory, for the benchmarks that must run out of it."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path


class Unavailable(Exception):
    pass


def new_memory_cgroup() -> Path:
    """Under version 2 a cgroup with processes cannot limit its children, so this goes up to the
    nearest one that does."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    if "memory" in own:
        parent = Path("/sys/fs/cgroup/memory" + own["memory"])
    else:
        start = Path("/sys/fs/cgroup" + own[""])
        parent = next((path for path in (start, *start.parents)
                       if "memory" in (path / "cgroup.subtree_control").read_text().split()))
    path = parent / f"brim-bench-{os.getpid()}"
    path.mkdir()
    return path


def remove_cgroup(path: Path) -> None:
    for _ in range(100):
        with contextlib.suppress(OSError):
            for folder, _, _ in os.walk(path, topdown=False):
                os.rmdir(folder)
            return
        time.sleep(0.1)
    sys.exit(f"Processes are left in {path}.")


@contextlib.contextmanager
def memory_limit(limit: int | None) -> Iterator[list[str]]:
    """Gives the words that run a command within the limit, with no swap."""
    if not limit:
        yield []
        return
    with contextlib.ExitStack() as stack:
        try:
            path = new_memory_cgroup()
            stack.callback(remove_cgroup, path)
            for name, value in (("memory.limit_in_bytes", limit), ("memory.swappiness", 0),
                                ("memory.max", limit), ("memory.swap.max", 0)):
                if (path / name).exists():
                    (path / name).write_text(str(value))
            enter = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', str(path)]
            subprocess.run([*enter, "true"], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise Unavailable(f"it needs a memory cgroup ({error}). Run it as root, or under "
                              "`systemd-run --user --scope`") from error
        yield enter


def oom_kills() -> int:
    counters = dict(map(str.split, Path("/proc/vmstat").read_text().splitlines()))
    return int(counters["oom_kill"])
