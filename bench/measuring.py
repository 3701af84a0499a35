"""What the benchmarks share: running a process, and what that cost."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def start(command: Sequence[str], folder: Path, environment: dict[str, str] | None = None) -> subprocess.Popen[str]:
    return subprocess.Popen(
        command, cwd=folder, env=os.environ | (environment or {}), stdout=subprocess.PIPE, text=True
    )


def finish(process: subprocess.Popen[str], since: float, exits: Container[int] = (0,)) -> Run:
    """Wait for the process, and end the benchmark unless it has one of these exit codes."""
    with process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - since
    if os.waitstatus_to_exitcode(status) not in exits:
        sys.exit(f"{process.args!r} failed:\n{output[-4000:]}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(output, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit)


def measure(
    command: Sequence[str], folder: Path = ROOT, environment: dict[str, str] | None = None, exits: Container[int] = (0,)
) -> Run:
    since = time.perf_counter()
    return finish(start(command, folder, environment), since, exits)
