"""Runs and measures the batches of programs_batches.py. Start it through bench/programs.

A round runs brim in a new home, xargs, brim again, and GNU parallel, so that each run of brim is
next to the run of xargs that it is divided by. No daemon runs beforehand: its start always counts.
"""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

from memory_cgroup import Unavailable, memory_limit, oom_kills
from programs_batches import BATCHES, CORES

LABELS = {"xargs": "xargs", "parallel": "GNU parallel", "first": "brim, first", "seen": "brim, seen"}
TICKS = os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def niced_loops(n):
    loops = [subprocess.Popen(["nice", "-n", "19", "sh", "-c", "while :; do :; done"])
             for _ in range(n)]
    try:
        yield loops
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def counters(path):
    return {words[0]: words[1:] for words in map(str.split, Path(path).read_text().splitlines())}


def busy_seconds(loops):
    """The CPU time of everything on our cores but the loops, so the runner's own counts."""
    stat = counters("/proc/stat")
    user, nice, system, irq, softirq = 0, 1, 2, 5, 6
    ticks = sum(int(stat[f"cpu{cpu}"][field]) for cpu in os.sched_getaffinity(0)
                for field in (user, nice, system, irq, softirq))
    for loop in loops:
        ticks -= sum(map(int, Path(f"/proc/{loop.pid}/stat").read_text().split()[13:15]))
    return ticks / TICKS


@contextlib.contextmanager
def runnable_threads(loops):
    """Gives a list that gets the machine's number of runnable threads ten times a second."""
    samples, over = [], threading.Event()

    def sample():
        while not over.wait(0.1):
            runnable = int(Path("/proc/loadavg").read_text().split()[3].split("/")[0])
            samples.append(max(0, runnable - 1 - len(loops)))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        over.set()
        thread.join()


def command_of(runner, batch):
    if runner == "parallel":
        return ["parallel", "-j", str(CORES), "--joblog", "joblog", batch.command]
    if runner != "xargs":
        # A joblog is a good part of the cost of an empty job, and xargs keeps none.
        rest = ["--", *batch.command.split()] if batch.direct else [
            "--joblog", "joblog", "--", batch.command]
        return ["brim", "run", "--json", *rest]
    words = batch.command.split() if batch.direct else [
        "sh", "-c", batch.command + " || echo >>failed"]
    return ["xargs", "-P", str(CORES), "-I", "{}", *words]


def read_joblog(batch):
    rows = [line.split("\t") for line in Path("joblog").read_text().splitlines()[1:]]
    # The log's times are rounded, so a job may seem to overlap the one that took its place.
    rounding = 0.001
    changes = sorted([(float(row[2]), 1) for row in rows] +
                     [(float(row[2]) + float(row[3]) - rounding, -1) for row in rows])
    running = most = 0
    for _, change in changes:
        running += change
        most = max(most, running)
    return {"failed": len(batch.arguments) - sum(row[6:8] == ["0", "0"] for row in rows),
            "most": most}


def measure(runner, batch):
    Path("failed").write_text("")
    Path("joblog").unlink(missing_ok=True)
    with memory_limit(batch.memory) as enter, niced_loops(batch.niced_loops) as loops:
        try:
            with runnable_threads(loops) as samples, open("arguments") as arguments, \
                    open("out", "w") as out, open("err", "w") as err:
                busy, kills, began = busy_seconds(loops), oom_kills(), time.monotonic()
                subprocess.run(enter + command_of(runner, batch), stdin=arguments, stdout=out,
                               stderr=err, check=False)
                seconds = time.monotonic() - began
                result = {"seconds": seconds, "kills": oom_kills() - kills,
                          "busy": (busy_seconds(loops) - busy) / seconds / CORES}
        finally:
            subprocess.run(["brim", "stop"], check=True)
    result["runnable"] = max(statistics.median(samples[i : i + 5] or [0])
                             for i in range(max(1, len(samples) - 4)))
    if runner == "xargs":
        return result | {"failed": len(Path("failed").read_text()),
                         "most": min(CORES, len(batch.arguments))}
    if not Path("out" if batch.direct and runner != "parallel" else "joblog").exists():
        sys.exit(f"{LABELS[runner]} ran nothing: {Path('err').read_text()}")
    if runner != "parallel":
        summary = json.loads(Path("out").read_text())
        result |= {"steps": summary["steps"], "overloaded": summary["overloaded_steps"],
                   "failed": summary["jobs"] - summary["succeeded"], "most": summary["most_running"]}
    return result | (read_joblog(batch) if Path("joblog").exists() else {})


def run_rounds(name, batch, runners):
    Path("arguments").write_text("".join(f"{argument}\n" for argument in batch.arguments))
    os.sync()
    results = {runner: [] for runner in runners}
    for turn in range(int(os.environ["ROUNDS"])):
        shutil.rmtree(os.environ["BRIM_HOME"], ignore_errors=True)
        for runner in runners:
            if runner == "parallel" and batch.paced and turn:
                continue
            result = measure(runner, batch)
            results[runner].append(result)
            print(name, runner, *(f"{key}={value:.3g}" for key, value in result.items()),
                  file=sys.stderr)
    return results


def cells_of(runs, controls):
    def median(key):
        return statistics.median(run[key] for run in runs)

    def total(key):
        return sum(run.get(key, 0) for run in runs)

    def each(key):
        return ", ".join(str(run[key]) for run in runs) if total(key) else "0"

    ratios = [run["seconds"] / control["seconds"] for run, control in zip(runs, controls)]
    return [f"{median('seconds'):.1f}", f"{statistics.median(ratios):.2f}" if ratios else "",
            f"{median('busy'):.0%}", each("failed"), each("kills"), f"{median('most'):.0f}",
            f"{median('runnable'):.0f}",
            f"{total('overloaded')} of {total('steps')}" if total("steps") else ""]


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def chosen(kind, names, known):
    for name in names:
        if name not in known:
            sys.exit(f"There is no {kind} '{name}'. There are: {' '.join(known)}")
    return [name for name in known if name in names or not names]


def main():
    names = chosen("batch", sys.argv[1:] + os.environ.get("BATCHES", "").split(), BATCHES)
    runners = chosen("runner", os.environ.get("RUNNERS", "").split(),
                     ["first", "xargs", "seen", "parallel"])
    if "seen" in runners and "first" not in runners:
        sys.exit("The runner 'seen' needs 'first' before it.")
    headings = ["Batch", "Runner", "Time, s", "Over xargs", "Cores busy", "Failed", "OOM kills",
                "Most at once", "Most runnable threads", "Overloaded steps"]
    rows, notes = [headings, ["---"] * len(headings)], []
    for name in names:
        os.mkdir(name)
        os.chdir(name)
        batch = BATCHES[name]()
        try:
            results = run_rounds(name, batch, runners)
        except Unavailable as error:
            notes.append(f"Skipped {name}: {error}.")
            results = {}
        title = f"{batch.title} ({len(batch.arguments)} jobs)"
        for runner in filter(results.get, LABELS):
            rows.append([title, LABELS[runner], *cells_of(results[runner], results.get("xargs", []))])
            title = ""
        os.chdir("..")
        shutil.rmtree(name)
    for row in rows:
        print_row(row)
    print("\nTimes are medians, and include the start of brim's daemon. Failures and kills are given",
          "for each round. Overloaded steps are from brim's summaries, over all rounds.", *notes)


main()
