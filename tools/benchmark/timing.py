"""Measure, check and word the results."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Rows: TypeAlias = Iterator[list[str]]

ROOT = Path(__file__).resolve().parents[2]
VOCEVAL = (sys.executable, "-m", "vocEval")
HEADER = ["work", "vocEval", "beside", "ratio", "target", "met"]

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_PEAK = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr); sys.exit(status)"
)


class Timed(NamedTuple):
    """The median seconds of some work, and what it returned."""

    seconds: float
    answer: Any


def race(work: Mapping[str, Callable[[], Any]], rounds: int = 9, warm_up: bool = True) -> dict[str, Timed]:
    """Run the contenders in turns, so that a busy moment costs them all alike."""
    times: dict[str, list[float]] = {name: [] for name in work}
    answers: dict[str, Any] = {}
    for _ in range(rounds + warm_up):
        for name, run in work.items():
            answers[name] = None
            start = time.perf_counter()
            answers[name] = run()
            times[name].append(time.perf_counter() - start)
    return {name: Timed(statistics.median(times[name][warm_up:]), answers[name]) for name in work}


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
    """A wrong answer ends the benchmark."""
    if not abs(got - right) <= within:
        raise AssertionError(f"got {got}, expected {right} within {within}")


def duration(seconds: float) -> str:
    """For a table."""
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.{1 if seconds < 0.1 else 0}f} ms"


def _beside(times: Mapping[str, Timed]) -> tuple[float, str, float]:
    name = min((name for name in times if name != "vocEval"), key=lambda name: times[name].seconds)
    return times["vocEval"].seconds, name, times[name].seconds


def faster(work: str, times: Mapping[str, Timed], target: float | None) -> list[str]:
    """A row for "at least `target` times as fast as the fastest other"."""
    ours, name, theirs = _beside(times)
    goal = [f"{target:g}x", "yes" if theirs / ours >= target else "**no**"] if target else ["", ""]
    return [work, duration(ours), f"{name} {duration(theirs)}", f"{theirs / ours:.1f}x as fast", *goal]


def within(work: str, times: Mapping[str, Timed], target: float) -> list[str]:
    """A row for "at most `target` times the other's time"."""
    ours, name, theirs = _beside(times)
    met = "yes" if ours / theirs <= target else "**no**"
    return [work, duration(ours), f"{name} {duration(theirs)}", f"{ours / theirs:.2f}x the time", f"{target:g}x", met]
