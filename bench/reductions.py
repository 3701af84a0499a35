#!/usr/bin/env python3
"""Check every scenario and variant with and without reductions, and print the counts of the ten largest scenarios."""

from __future__ import annotations

import argparse
import json
import statistics
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from measuring import ROOT, measure

LARGEST = 10


@dataclass(frozen=True)
class Counts:
    scenario: str
    variant: str
    reduced: int
    whole: int


def count(program: str, scenario: str, variant: str) -> Counts:
    command = [program, "check", scenario, "--all", "--format", "json", *(("--variant", variant) if variant else ())]
    reduced, whole = (json.loads(measure(command + more, exits=(0, 1)).output) for more in ([], ["--no-reduce"]))
    for one, other in zip(reduced["properties"], whole["properties"], strict=True):
        if one["verdict"] != other["verdict"]:
            sys.exit(f"{scenario} {variant}: reductions change the verdict of {one['name']}")
    return Counts(scenario, variant, reduced["states"], whole["states"])


def print_largest(title: str, counts: Sequence[Counts], size: Callable[[Counts], int]) -> None:
    """Take each scenario's largest variant."""
    by_scenario = {one.scenario: one for one in sorted(counts, key=size)}
    largest = sorted(by_scenario.values(), key=size, reverse=True)[:LARGEST]
    mean = statistics.geometric_mean(one.whole / one.reduced for one in largest)
    print(f"\n{title}: {mean:.1f} times fewer states (geometric mean)")
    for one in largest:
        name = f"{one.scenario} {one.variant}"
        print(f"  {name:82}{one.whole:12,}{one.reduced:12,}{one.whole / one.reduced:8.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    program = str(parser.parse_args().build.resolve() / "settle")
    listed = json.loads(measure([program, "test", "--list", "scenarios"]).output)
    counts = [count(program, one["file"], one["variant"]) for one in listed]
    print(f"All {len(counts)} variants have the same verdicts both ways.")
    print_largest("The largest scenarios", counts, lambda one: one.whole)
    print_largest("Those that stay largest", counts, lambda one: one.reduced)


if __name__ == "__main__":
    main()
