#!/usr/bin/env python3
"""Time settle and SPIN in turn on the same transition systems, check that their counts agree, and print medians."""

from __future__ import annotations

import argparse
import json
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measuring import ROOT, Run, measure

THREADS = (1, 2)
PAUSE_SECONDS = 4
# The fastest settings found for these models. SPIN's time to generate and compile its verifier is not counted.
PAN_FLAGS = ("-O3", "-march=native", "-DNOREDUCE", "-DNOBOUNDCHECK", "-DMEMLIM=11500")
SAFETY_FLAGS = ("-DSAFETY", "-DNOFAIR", "-DNOCOMP")
PAN_OPTIONS = ("-w26", "-m10000", "-n")
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


@dataclass(frozen=True)
class Comparison:
    """One system and one kind of property, for both tools."""

    name: str
    # Prints a JSON object with `states` and `transitions`, and exits with 0. The number of threads is appended.
    command: Sequence[str]
    model: Path | None
    macros: Sequence[str]
    live: bool = False


def operator(build: Path, model: Path | None, size: str, *, live: bool) -> Comparison:
    numbers = size.split(",")
    kind = "liveness" if live else "safety"
    macros = [f"-D{name}={number}" for name, number in zip("KNEC", numbers)]
    return Comparison(
        name=f"operator {size} {kind}",
        command=[str(build / "bench/operator_bench"), *numbers, kind],
        model=model,
        macros=[*macros, *(["-DLIVE", "-DTHREEPROC"] if live else ["-DONEPROC"])],
        live=live,
    )


def twin(build: Path, *, live: bool) -> Comparison:
    options = ["--no-reduce", "--property", "live" if live else "safe", "--format", "json", "--threads"]
    return Comparison(
        name=f"twin {'liveness' if live else 'safety'}",
        command=[str(build / "settle"), "check", "bench/twin.yaml", *options],
        model=ROOT / "bench/twin.pml",
        macros=["-DLIVE"] if live else [],
        live=live,
    )


def comparisons(build: Path, operator_model: Path | None) -> list[Comparison]:
    return [
        operator(build, operator_model, "1,3,5,1", live=False),
        operator(build, operator_model, "2,3,3,1", live=False),
        # SPIN needs minutes for liveness on the larger size.
        operator(build, operator_model, "1,3,5,1", live=True),
        twin(build, live=False),
        twin(build, live=True),
    ]


def build_verifier(comparison: Comparison, folder: Path) -> list[str]:
    """Return the command that runs it."""
    measure(["spin", *comparison.macros, "-a", str(comparison.model)], folder)
    measure(["gcc", "-w", *PAN_FLAGS, *(() if comparison.live else SAFETY_FLAGS), "pan.c", "-o", "pan"], folder)
    return [str(folder / "pan"), *(("-a", "-f") if comparison.live else ()), *PAN_OPTIONS]


def check_spin(comparison: Comparison, output: str, states: int, transitions: int) -> None:
    if "errors: 0" not in output or re.search("Search not completed|depth too small", output):
        sys.exit(f"{comparison.name}: SPIN did not prove the property:\n{output}")
    if comparison.live:
        return  # Its counts are those of the product with the claim.
    theirs = [float(number) for number in re.findall(r"(\S+) (?:states, stored|transitions \()", output)]
    # SPIN prints eight digits, and counts the arrival at the initial state as a transition.
    if theirs != [float(f"{count:.8g}") for count in (states, transitions + 1)]:
        sys.exit(f"{comparison.name}: settle has {states} states and {transitions} transitions, but SPIN:\n{output}")


def measure_at_rest(command: Sequence[str], folder: Path = ROOT, environment: dict[str, str] | None = None) -> Run:
    """A virtual machine hands freed memory back a little later. Without a pause, one run would inherit the pages of the
    run before it, and the next would share its cores with the handing back."""
    time.sleep(PAUSE_SECONDS)
    return measure(command, folder, environment)


def compare(comparison: Comparison, repeats: int, folder: Path) -> None:
    has_spin = comparison.model is not None and shutil.which("spin") is not None
    verifier = build_verifier(comparison, folder) if has_spin else None
    spin: list[Run] = []
    ours: dict[int, list[Run]] = {threads: [] for threads in THREADS}
    for _ in range(repeats):
        if verifier and not (spin and comparison.live):
            spin.append(measure_at_rest(verifier, folder, HUGE_PAGES))
        for threads, runs in ours.items():
            runs.append(measure_at_rest([*comparison.command, str(threads)]))

    reports = [json.loads(run.output) for runs in ours.values() for run in runs]
    counts = {(report["states"], report["transitions"]) for report in reports}
    if len(counts) != 1:
        sys.exit(f"{comparison.name}: the counts differ between runs: {sorted(counts)}")
    states, transitions = counts.pop()
    for run in spin:
        check_spin(comparison, run.output, states, transitions)

    print(f"\n{comparison.name}: {states:,} states, {transitions:,} transitions")
    print(f"  {'medians':18}{'runs':>5}{'seconds':>9}{'CPU':>9}{'bytes/state':>13}{'SPIN/settle':>13}")
    if spin:
        print_row("SPIN", spin, states, [])
    else:
        print(f"  SPIN is left out: it needs {'the program spin' if comparison.model else '--operator-model'}")
    for threads, runs in ours.items():
        print_row(f"settle --threads {threads}", runs, states, spin)


def print_row(name: str, runs: Sequence[Run], states: int, baseline: Sequence[Run]) -> None:
    seconds = statistics.median(run.seconds for run in runs)
    cpu = statistics.median(run.cpu_seconds for run in runs)
    per_state = max(run.peak_bytes for run in runs) / states
    ratio = f"{statistics.median(run.seconds for run in baseline) / seconds:.1f}" if baseline else ""
    print(f"  {name:18}{len(runs):5}{seconds:9.2f}{cpu:9.2f}{per_state:13.0f}{ratio:>13}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run the comparisons whose names contain this")
    parser.add_argument(
        "--repeats", type=int, default=3, help="runs of each tool (default: 3); SPIN checks liveness once"
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--operator-model", type=Path, help="a Promela model with the graph of operator_bench")
    arguments = parser.parse_args()
    if arguments.operator_model and not arguments.operator_model.is_file():
        parser.error(f"{arguments.operator_model} is not a file")
    known = comparisons(arguments.build.resolve(), arguments.operator_model and arguments.operator_model.resolve())
    chosen = [comparison for comparison in known if arguments.only in comparison.name]
    if not chosen:
        parser.error(f"no comparison matches; there are: {'; '.join(comparison.name for comparison in known)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    for comparison in chosen:
        with tempfile.TemporaryDirectory() as folder:
            compare(comparison, arguments.repeats, Path(folder))


if __name__ == "__main__":
    main()
