"""Runs processes that brim only watches, asks when they will end, and scores the answers."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

CORES = len(os.sched_getaffinity(0))
PREDICTORS = ["normal", "args", "mem", "mem+args", "similar", "brim"]
Command = tuple[list[str], float]


@dataclass
class Case:
    """One answer, beside what then happened."""

    answer: dict[str, Any]
    age: float
    left: float

    def is_answered(self) -> bool:
        return self.answer["remaining"] is not None

    def error_of_left(self) -> float:
        return float(abs(self.answer["remaining"] - self.left) / self.left)

    def error_of_whole(self) -> float:
        return self.error_of_left() * self.left / (self.age + self.left)

    def is_in_range(self) -> bool:
        return bool(self.answer["low"] <= self.left <= self.answer["high"])


def brim(*words: str) -> str:
    return subprocess.run(["brim", *words], check=True, capture_output=True, text=True).stdout


def observe(waves: list[list[Command]], at_once: int, ask: Callable[[list[int]], list[Any]]) -> list[list[Case]]:
    """Runs each wave to its end, with no history at first. Gives the cases of each process."""
    brim("gc", "--forget")
    brim("watch", "--interval", "0.2", "--min-cpu", "0.2")
    starts: dict[int, float] = {}
    ends: dict[int, float] = {}

    def run(command: Command) -> None:
        began = time.time()
        process = subprocess.Popen(command[0], stdout=subprocess.DEVNULL, env={**os.environ, "TASK_SECRET": str(command[1])})
        starts[process.pid] = began
        process.wait()
        ends[process.pid] = time.time()

    answers = []
    with ThreadPoolExecutor(at_once) as pool:
        for wave in waves:
            futures = [pool.submit(run, command) for command in wave]
            while not all(future.done() for future in futures):
                answers += ask([pid for pid in list(starts) if pid not in ends])
            for future in futures:
                future.result()
    return [
        [Case(a, a["time"] - starts[pid], ends[pid] - a["time"]) for a in answers if a["pid"] == pid and a["time"] < ends[pid]]
        for pid in starts
    ]


def median(values: list[float]) -> str:
    return f"{statistics.median(values):.1%}" if values else ""


def share(flags: list[bool]) -> str:
    return f"{statistics.mean(flags):.0%}" if flags else ""


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def scores(cases: list[Case]) -> list[str]:
    answered = [case for case in cases if case.is_answered()]
    return [
        share([case.is_answered() for case in cases]),
        median([case.error_of_whole() for case in answered]),
        median([case.error_of_left() for case in answered]),
        share([case.is_in_range() for case in answered if case.answer["high"] is not None]),
    ]


SCORES = ["Answered", "Error of the whole run", "Of the time left", "In range"]


def paper(draws: random.Random) -> None:
    def task() -> Command:
        name = draws.choice(["task-360", "task-600", "task-m-incre3", "task-m-step"])
        return [f"./{name}"] + ([str(draws.randint(1, 3))] if name == "task-360" else []), draws.random()

    def ask(_: list[int]) -> list[Any]:
        time.sleep(moments.expovariate(3))
        return list(json.loads(brim("eta", "--predictor", "all", "--json")))

    moments = random.Random(2)
    tasks = [task() for _ in range(24 * CORES)]
    crowd = 2 * CORES
    loads = [
        ("One a core", [tasks], CORES),
        ("Two a core, in waves", [tasks[i : i + crowd] for i in range(0, len(tasks), crowd)], crowd),
        ("Two a core, each replaced", [tasks], crowd),
    ]
    every: list[Case] = []
    heading("Processes", "Predictor", "Cases", *SCORES, "brim's on the same cases")
    for label, waves, at_once in loads:
        cases = [case for process in observe(waves, at_once, ask) for case in process]
        every += cases
        for predictor in PREDICTORS:
            own = [case for case in cases if case.answer["predictor"] == predictor]
            twins = [case for case in cases if case.answer["predictor"] == "brim"]
            same = [twin.error_of_whole() for case, twin in zip(own, twins) if case.is_answered() and twin.is_answered()]
            row(label if predictor == PREDICTORS[0] else "", predictor, len(own), *scores(own), median(same))
    heading("Predictor", "Confidence", "Cases", "Whole run within 10%", "Within 20%")
    for predictor in "similar", "brim":
        for label, is_sure in ("0.9 or more", True), ("less", False):
            errors = [
                case.error_of_whole()
                for case in every
                if case.answer["predictor"] == predictor and case.is_answered() and (case.answer["confidence"] >= 0.9) == is_sure
            ]
            row(predictor, label, len(errors), *(share([error <= most for error in errors]) for most in (0.1, 0.2)))


def text_file(path: str, megabytes: float, draws: random.Random) -> str:
    words = [f"{draws.getrandbits(draws.randint(8, 40)):x}" for _ in range(20000)]
    lines = (" ".join(draws.choices(words, k=5)) for _ in range(int(megabytes * 1e6 / 36)))
    Path(path).write_text("\n".join(lines))
    return path


def source_file(path: str, functions: float, draws: random.Random) -> str:
    def function(number: int) -> str:
        steps = "".join(f"if (a[i] & {draws.randint(1, 255)}) s += a[i + {k}] * {draws.randint(2, 99)}; else s ^= s >> {k + 1};" for k in range(draws.randint(3, 9)))
        return f"int f{number}(const int *a, int n) {{ int s = 0; for (int i = 0; i < n; i++) {{ {steps} }} return s; }}"

    Path(path).write_text("\n".join(function(number) for number in range(int(functions))))
    return path


def programs(draws: random.Random) -> None:
    def ask(pids: list[int]) -> list[Any]:
        time.sleep(0.08)
        reply = subprocess.run(["brim", "eta", "--json", *map(str, pids)], check=False, capture_output=True, text=True)
        return list(json.loads(reply.stdout or "[]"))

    makers: dict[str, Callable[[str, float], list[str]]] = {
        "xz": lambda name, size: ["xz", "-c", text_file(f"{name}.txt", 1.2 * size, draws)],
        "gcc": lambda name, size: ["gcc", "-O2", "-c", source_file(f"{name}.c", 90 * size, draws)],
        "sort": lambda name, size: ["env", "LC_ALL=C.UTF-8", "sort", "-f", text_file(f"{name}.txt", 12 * size, draws)],
    }
    heading("Program", "Runs took, s", "Asked at", *SCORES)
    for program, make in makers.items():
        commands = [(make(f"input{run}", 4 ** draws.random()), 0.0) for run in range(12)]
        runs = [cases for cases in observe([commands], 1, ask) if cases]
        lengths = [cases[0].age + cases[0].left for cases in runs]
        for point in 0.1, 0.5, 0.9:
            nearest = [min(cases, key=lambda case: abs(case.age / (case.age + case.left) - point)) for cases in runs]
            row(program, f"{min(lengths):.1f} to {max(lengths):.1f}", f"{point:.0%}", *scores(nearest))


for part in paper, programs:
    if part.__name__ in sys.argv or len(sys.argv) == 1:
        part(random.Random(1))
