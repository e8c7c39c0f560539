"""Measure, check and word the results."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Row: TypeAlias = list[str]
# A section yields rows, or functions that measure one or several. A function that fails does not stop the section.
Rows: TypeAlias = Iterator[Row | Callable[[], Row | list[Row]]]

ROOT = Path(__file__).resolve().parents[2]
VOCEVAL = (sys.executable, "-m", "vocEval")
HEADER = ["work", "vocEval", "beside", "ratio", "target", "met"]
ENOUGH_SECONDS = 4

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_PEAK = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr); sys.exit(status)"
)


class Timed(NamedTuple):
    """The median seconds of some work, and what it returned."""

    seconds: float
    answer: Any


def race(
    work: Mapping[str, Callable[[], Any]], rounds: int = 9, warm_up: bool = True, fewest: int = 1
) -> dict[str, Timed]:
    """Run the contenders in turns, so that a busy moment costs them all alike.

    Slow work gets fewer rounds: after the `fewest`, none is begun once the timed ones have taken `ENOUGH_SECONDS`.
    """
    if warm_up:
        for run in work.values():
            run()
    times: dict[str, list[float]] = {name: [] for name in work}
    answers: dict[str, Any] = {}
    deadline = time.perf_counter() + ENOUGH_SECONDS
    for done in range(1, rounds + 1):
        for name, run in work.items():
            answers[name] = None  # The last answer is freed before the clock starts.
            start = time.perf_counter()
            answers[name] = run()
            times[name].append(time.perf_counter() - start)
        if done >= fewest and time.perf_counter() > deadline:
            break
    return {name: Timed(statistics.median(times[name]), answers[name]) for name in work}


def process(*command: object) -> Callable[[], str]:
    """Work that is a whole process, and returns what it prints."""
    return lambda: _run(command).stdout


def with_memory(*command: object) -> Callable[[], tuple[str, float]]:
    """`process`, which also returns the peak resident memory in GB. POSIX only."""

    def run() -> tuple[str, float]:
        done = _run((sys.executable, "-c", _PEAK, *command))
        return done.stdout, int(done.stderr.split()[-1]) * (1 if sys.platform == "darwin" else 1024) / 1e9

    return run


def _run(command: tuple[object, ...]) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=ROOT, env=os.environ)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return done


def check(got: float, right: float, within: float = 1e-9) -> None:
    """Fail the row if an answer is wrong."""
    if not abs(got - right) <= within:
        raise AssertionError(f"got {got}, expected {right} within {within}")


def duration(seconds: float) -> str:
    """A time as a table shows it."""
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.{1 if seconds < 0.1 else 0}f} ms"


def _beside(times: Mapping[str, Timed]) -> tuple[float, str, float]:
    """Our seconds, and the name and seconds of the fastest other contender."""
    name = min((name for name in times if name != "vocEval"), key=lambda name: times[name].seconds)
    return times["vocEval"].seconds, name, times[name].seconds


def _goal(target: str, met: bool) -> Row:
    return [target, "yes" if met else "**no**"]


def faster(work: str, times: Mapping[str, Timed], target: float | None = None) -> Row:
    """A row for "at least `target` times as fast as the fastest other"."""
    ours, name, theirs = _beside(times)
    goal = _goal(f"{target:g}x", theirs / ours >= target) if target else ["", ""]
    return [work, duration(ours), f"{name} {duration(theirs)}", f"{theirs / ours:.2f}x as fast", *goal]


def within(work: str, times: Mapping[str, Timed], target: float | None = None) -> Row:
    """A row for "at most `target` times the other's time"."""
    ours, name, theirs = _beside(times)
    goal = _goal(f"{target:g}x", ours / theirs <= target) if target else ["", ""]
    return [work, duration(ours), f"{name} {duration(theirs)}", f"{ours / theirs:.2f}x the time", *goal]


def time_row(work: str, seconds: float, target: float | None = None) -> Row:
    """A row for "at most `target` seconds"."""
    goal = _goal(duration(target), seconds <= target) if target else ["", ""]
    return [work, duration(seconds), "", "", *goal]


def memory_row(work: str, seconds: float, memory: float, target: float | None = None) -> Row:
    """A row for "a peak under `target` GB"."""
    goal = _goal(f"{target:g} GB", memory < target) if target else ["", ""]
    return [work, duration(seconds), "", f"{memory:.2f} GB", *goal]
