"""Builds under brim, beside the same builds with a fixed -j. Start it through bench/builds."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from memory_cgroup import Unavailable, memory_limit, oom_kills

CORES = len(os.sched_getaffinity(0))
ROUNDS = int(os.environ["ROUNDS"])
SOURCE = Path(__file__).resolve().parent.parent
LIMIT = 1 << 30
LIGHT_FILES = 20 * CORES
HEAVY_FILES = 3

# Both kinds are a few hundred bytes, so that brim cannot tell them apart before they have run.
LIGHT = """#include <algorithm>
#include <string>
#include <vector>
unsigned long count_NUMBER(std::vector<std::string> words) {
    std::sort(words.begin(), words.end());
    return std::unique(words.begin(), words.end()) - words.begin();
}
"""
HEAVY = """#define TWO(...) __VA_ARGS__ __VA_ARGS__
#define TEN(...) TWO(__VA_ARGS__) TWO(TWO(TWO(__VA_ARGS__)))
extern const int table_NUMBER[] = {TWO(TEN(TEN(TEN(TEN(TEN(TEN(1 + NUMBER, )))))))};
"""


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def quietly(*command: str) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def timed(command: list[str]) -> tuple[float, subprocess.CompletedProcess[str]]:
    began = time.monotonic()
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    return time.monotonic() - began, result


def forget() -> None:
    quietly("brim", "stop")
    shutil.rmtree(os.environ["BRIM_HOME"])


def write_project() -> None:
    """The heavy files are neighbours, as generated ones usually are."""
    names = [f"part{number:03}" for number in range(LIGHT_FILES + HEAVY_FILES)]
    for number, name in enumerate(names):
        text = HEAVY if 0 <= number - LIGHT_FILES // 2 < HEAVY_FILES else LIGHT
        Path(f"{name}.cc").write_text(text.replace("NUMBER", str(number)))
    objects = " ".join(f"{name}.o" for name in names)
    Path("Makefile").write_text(f"CXXFLAGS = -O1\nall.a: {objects}\n\tar rc $@ $^\n")
    Path("build.ninja").write_text(
        "rule compile\n  command = g++ -O1 -c $in -o $out\nrule ar\n  command = ar rc $out $in\n" +
        "".join(f"build {name}.o: compile {name}.cc\n" for name in names) +
        f"build all.a: ar {objects}\n")


def build_tightly(command: list[str]) -> tuple[float, int, bool]:
    for made in [*Path().glob("*.o"), *Path().glob("*.a")]:
        made.unlink()
    with memory_limit(LIMIT) as enter:
        kills = oom_kills()
        seconds, result = timed(enter + command)
        quietly("brim", "stop")
    print(*command, f"{seconds:.1f} s", result.stderr.strip().split("\n")[-1], file=sys.stderr)
    return seconds, oom_kills() - kills, result.returncode == 0


def tight() -> None:
    write_project()
    rows = [("make -j1", ""), (f"make -j{CORES}", ""), ("ninja", ""),
            ("brim make", ", first build"), ("brim make", ", second build"),
            ("brim build ninja", ", first build"), ("brim build ninja", ", second build")]
    results: dict[str, list[tuple[float, int, bool]]] = {a + b: [] for a, b in rows}
    for _ in range(ROUNDS):
        for command, note in rows:
            if "first" in note:
                forget()
            results[command + note].append(build_tightly(command.split()))
    print_head("In 1 GiB", "Time, s", "Times as fast as -j1", "OOM kills", "Builds that succeed")
    for name, runs in results.items():
        gains = [plain[0] / run[0] for plain, run in zip(results["make -j1"], runs)]
        succeeded = sum(run[2] for run in runs)
        figures = (f"{statistics.median(run[0] for run in runs):.1f}",
                   f"{statistics.median(gains):.2f}") if succeeded == ROUNDS else ("", "")
        print_row(name, *figures, sum(run[1] for run in runs), f"{succeeded} of {ROUNDS}")


def seconds_of(command: list[str]) -> float:
    seconds, result = timed(command)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed: {result.stderr}")
    return seconds


PLAIN = ["make", "-C", "tree", f"-j{CORES}"]
GATED = ["brim", "make", "-C", "tree"]


def configure() -> None:
    quietly("cmake", "-S", str(SOURCE), "-B", "tree", "-G", "Unix Makefiles")


def roomy() -> None:
    configure()
    runs: dict[str, list[float]] = {"first": [], "plain": [], "second": []}
    for _ in range(ROUNDS):
        forget()
        for name, seconds in runs.items():
            quietly("make", "-C", "tree", "clean")
            seconds.append(seconds_of(PLAIN if name == "plain" else GATED))
            print(name, f"{seconds[-1]:.1f} s", file=sys.stderr)
    print_head("brim's own tree", "Time, s", f"Over make -j{CORES}")
    for name, title in (("plain", f"make -j{CORES}"), ("first", "brim make, first build"),
                        ("second", "brim make, second build")):
        ratios = [run / plain for run, plain in zip(runs[name], runs["plain"])]
        print_row(title, f"{statistics.median(runs[name]):.1f}", f"{statistics.median(ratios):.2f}")


def compare(title: str, plain: list[str], gated: list[str], pairs: int) -> None:
    times = [(seconds_of(plain), seconds_of(gated)) for _ in range(pairs)]
    print_head(title, "Without brim, ms", "With it, ms", "Added, ms")
    print_row(" ".join(gated), *(f"{1e3 * statistics.median(column):.1f}"
                                 for column in (*zip(*times), [b - a for a, b in times])))


def idle() -> None:
    configure()
    seconds_of(PLAIN)
    compare("Nothing to do", PLAIN, GATED, 10 * ROUNDS)


def exec_true() -> None:
    compare("One command", ["true"], ["brim", "exec", "--", "true"], 200 * ROUNDS)


PARTS = {"tight": tight, "roomy": roomy, "idle": idle, "exec": exec_true}
for part in sys.argv[1:] or PARTS:
    try:
        PARTS[part]()
    except Unavailable as error:
        print(f"Skipped {part}: {error}.")
