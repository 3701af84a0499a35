#!/usr/bin/env python3
"""Time each of settle's interfaces on a small and a large input, to show what is slow and what grows too fast."""

from __future__ import annotations

import argparse
import http.client
import json
import re
import shutil
import signal
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import wide_inputs as inputs
from measuring import ROOT, Run, finish, measure, start
from wide_inputs import Json

ANY_VERDICT = (0, 1, 3)
LIMITS = ("--max-memory", "3GiB", "--threads", "1")
CONFIG_MAPS = "/api/v1/namespaces/default/configmaps"
# A run, how much work that was, and in which unit.
Timing = tuple[Run, int, str]


@dataclass(frozen=True)
class Bench:
    program: str
    folder: Path

    def write(self, name: str, content: Json) -> str:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(content, indent=1))
        return str(path)

    def settle(self, *arguments: str, exits: Sequence[int] = (0,)) -> Run:
        return measure([self.program, *arguments], exits=exits)

    def search(self, command: str, scenario: Json | str, *options: str) -> Timing:
        file = scenario if isinstance(scenario, str) else self.write("scenario.json", scenario)
        run = self.settle(command, file, "--format", "json", *LIMITS, *options, exits=ANY_VERDICT)
        return run, json.loads(run.output)["states"], "state"

    def test(self, path: str) -> Timing:
        run = self.settle("test", path, "--format", "json", *LIMITS)
        return run, json.loads(run.output)["passed"], "test"

    def find_trace(self, rounds: int) -> Timing:
        file = self.write("long.json", inputs.long_run(rounds, rounds // 4))
        options = ("--trace-dir", str(self.folder / str(rounds)), "--format", "json", *LIMITS)
        run = self.settle("check", file, *options, exits=(1,))
        return run, max(one.get("steps", 0) for one in json.loads(run.output)["properties"]), "step"

    def on_trace(self, rounds: int, arguments: Sequence[str], exit_code: int = 1) -> Timing:
        trace = self.folder / str(rounds) / "short.json"
        if not trace.exists():
            self.find_trace(rounds)
        self.write("long.json", inputs.long_run(rounds, rounds // 4))
        run = self.settle(*arguments, str(trace), exits=(exit_code,))
        return run, len(json.loads(trace.read_text())["steps"]), "step"

    def evaluate(self, count: int) -> Timing:
        file = self.write("many.json", inputs.mirrors(count, 0))
        return self.settle("eval", "--scenario", file, "objects('Mirror').map(m, m.spec).size()"), count, "object"

    def load(self, count: int, groups: int) -> Timing:
        folder = f"crds-{count}-{groups}"
        files = [self.write(f"{folder}/{index}.json", inputs.definition(index, groups)) for index in range(count)]
        run, _, _ = self.search("check", {"objects": [folder, inputs.named("Thing0", "a", spec={})]})
        return run, sum(Path(file).stat().st_size for file in files) // 1024, "KiB"

    def variants(self, count: int) -> Timing:
        definition = self.write("shared/crd.json", inputs.definition(0, 60))
        scenario = inputs.mirrors(1, 1)
        scenario["objects"].append(definition)
        scenario["variants"] = {f"v{index}": {"set": {"objects[0].spec.value": f"v{index}"}} for index in range(count)}
        return self.test(self.write("variants.json", scenario))

    def merge(self, keys: int) -> Timing:
        run, _, _ = self.search("check", inputs.wide_map(keys))
        return run, keys, "key"

    def serve(self, work: Callable[[Client], int], unit: str, scenario: Json | None = None) -> Timing:
        files = [self.write("served.json", scenario)] if scenario else []
        since = time.perf_counter()
        # Its log has a line for each write of an operator.
        server = start(["sh", "-c", 'exec "$@" 2>/dev/null', "sh", self.program, "serve", *files, "--port", "0"], ROOT)
        try:
            assert server.stdout is not None
            address = next(found for line in server.stdout if (found := re.search(r"127\.0\.0\.1:(\d+)", line)))
            count = work(Client(int(address[1])))
        finally:
            server.send_signal(signal.SIGTERM)
        return finish(server, since), count, unit

    def go(self, scenario: Json, states: int) -> Timing:
        tests = self.folder / "go.test"
        if not tests.exists():
            measure(["go", "test", "-c", "-o", str(tests)], ROOT / "go")
        environment = {
            "EXAMPLE": "ten children",
            "SCENARIO": self.write("go.json", scenario),
            "SETTLE_BIN": self.program,
            "SETTLE_ARGS": " ".join([*LIMITS, "--max-states", str(states)]),
        }
        run = measure([str(tests), "-test.run=^TestAsUser$", "-test.v"], ROOT / "go", environment, exits=(0, 1))
        found = re.search(r"json: (?:holds|inconclusive).*\(([\d,]+) states\)", run.output)
        if not found:
            raise SystemExit(run.output)
        return run, int(found[1].replace(",", "")), "state"


class Client:
    def __init__(self, port: int) -> None:
        self.port = port
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=600)

    def send(self, method: str, path: str, body: Json | None = None) -> http.client.HTTPResponse:
        self.connection.request(method, path, json.dumps(body) if body else None, {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        if response.status >= 300:
            raise SystemExit(f"{method} {path}: {response.read()!r}")
        return response

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        answer: Json = json.load(self.send(method, path, body))
        return answer

    def await_events(self, path: str, count: int, test: Callable[[Json], bool]) -> None:
        """Watch until so many different objects have passed the test."""
        names = set()
        for line in Client(self.port).send("GET", f"{path}?watch=true"):
            event = json.loads(line)
            if test(event):
                names.add(event["object"]["metadata"]["name"])
            if len(names) == count:
                return
        raise SystemExit(f"the watch of {path} ended early")


def create(count: int, client: Client) -> int:
    for index in range(count):
        client.call("POST", CONFIG_MAPS, inputs.named("ConfigMap", f"c{index}", data={"key": "value" * 20}))
    return count


def create_services(count: int, client: Client) -> int:
    for index in range(count):
        service = inputs.named("Service", f"s{index}", spec={"ports": [{"port": 80}]})
        client.call("POST", "/api/v1/namespaces/default/services", service)
    return count


def list_and_page(count: int, client: Client) -> int:
    create(count, client)
    listed = sum(len(client.call("GET", CONFIG_MAPS)["items"]) for _ in range(10))
    for _ in range(10):
        token = ""
        while token is not None:
            page = client.call("GET", f"{CONFIG_MAPS}?limit=500&continue={token}")
            listed, token = listed + len(page["items"]), page["metadata"].get("continue")
    return listed


def select(count: int, client: Client) -> int:
    create(count, client)
    for index in range(200):
        client.call("GET", f"{CONFIG_MAPS}?fieldSelector=metadata.name=c{index}")
        client.call("GET", f"{CONFIG_MAPS}?labelSelector=app=c{index}")
    return 400 * count


def watch(count: int, watches: int, client: Client) -> int:
    with ThreadPoolExecutor(watches) as pool:
        waits = [pool.submit(client.await_events, CONFIG_MAPS, count, lambda _: True) for _ in range(watches)]
        create(count, client)
        for wait in waits:
            wait.result()
    return count * watches


def follow_mirrors(count: int, client: Client) -> int:
    path = "/apis/example.com/v1/namespaces/default/mirrors"
    for index in range(count):
        mirror = inputs.named("Mirror", f"m{index}", apiVersion="example.com/v1", spec={"value": "a"})
        client.call("POST", path, mirror)
    client.await_events(path, count, lambda event: "status" in event["object"])
    return count


def run_pods(count: int, client: Client) -> int:
    client.call("POST", "/apis/apps/v1/namespaces/default/deployments", inputs.pod_set("Deployment", "web", count))
    client.await_events("/api/v1/pods", count, lambda event: event["object"]["status"]["phase"] == "Running")
    return count


def searches(bench: Bench) -> Iterator[tuple[str, Callable[[], Timing]]]:
    cap = ("--max-states", "1000000")
    ring = ("scenarios/cassandra/stuck-decommission.yaml", "--variant", "fixed")
    five = ["--set", "objects[1].spec.nodes=5", "--set", "edits.anyOf[0].merge.spec.nodes=4"]
    five += ["--set", "edits.anyOf[1].merge.spec.nodes=5"]
    yield "check: 3 replicas, 2 edits", partial(bench.search, "check", *ring)
    yield "check: 5 replicas, 4 edits", partial(bench.search, "check", *ring, *five, "--set", "edits.budget=4", *cap)
    yield "check: 1 CR, 1 edit", partial(bench.search, "check", inputs.mirrors(1, 1))
    yield "check: 3 CRs, 4 edits", partial(bench.search, "check", inputs.mirrors(3, 4), *cap)
    small, large = inputs.brokers(1, 1, 1), inputs.brokers(3, 5, 4)
    yield "check: 10 children", partial(bench.search, "check", small, *cap)
    yield "check: 10 children, 3 CRs, 5 replicas, 4 edits", partial(bench.search, "check", large, *cap)
    yield "check: 300 CRs", partial(bench.search, "check", inputs.mirrors(300, 1), *cap)
    for count, beside in enumerate(("alone", "beside a Deployment", "beside two")):
        yield f"check: 2 CRs {beside}", partial(bench.search, "check", inputs.bystanders(count))
    four = inputs.workload("Deployment", 4)
    yield "check --no-reduce: a Deployment of 4 replicas", partial(bench.search, "check", four, "--no-reduce")
    for kind, replicas in (("Deployment", 4), ("Deployment", 5), ("StatefulSet", 5)):
        scenario = inputs.workload(kind, replicas)
        yield f"check: a {kind} of {replicas} replicas", partial(bench.search, "check", scenario)
    yield "simulate: 10 children", partial(bench.search, "simulate", small, "--runs", "100")
    yield "simulate: 10 children, 3 CRs, 5 replicas, 4 edits", partial(bench.search, "simulate", large, "--runs", "10")
    for keys in (2000, 20000):
        yield f"check: writes of {keys:,} keys", partial(bench.merge, keys)
    yield "test: 12 variants with a large CRD", partial(bench.variants, 12)
    yield "test: one folder", partial(bench.test, "scenarios/cert-manager")
    yield "test: all scenarios", partial(bench.test, "scenarios")


def traces(bench: Bench) -> Iterator[tuple[str, Callable[[], Timing]]]:
    commands = {
        "replay": ["replay"],
        "replay --verbose": ["replay", "--verbose"],
        "replay --html": ["replay", "--html", str(bench.folder / "report.html")],
    }
    lengths = {"1,000 steps": 112, "10,000 steps": 1112}
    for length, rounds in lengths.items():
        yield f"check --trace-dir: {length}", partial(bench.find_trace, rounds)
    for name, command in commands.items():
        for length, rounds in lengths.items():
            yield f"{name}: {length}", partial(bench.on_trace, rounds, command)
    for length, rounds in lengths.items():
        yield f"eval --trace: {length}", partial(bench.on_trace, rounds, ["eval", "self.spec", "--trace"], 0)


def start_ups(bench: Bench) -> Iterator[tuple[str, Callable[[], Timing]]]:
    for count in (300, 3000):
        yield f"eval --scenario: {count:,} objects", partial(bench.evaluate, count)
    for groups in (40, 400):
        yield f"start-up: a CRD of {40 * groups:,} nodes", partial(bench.load, 1, groups)
    for count in (50, 500):
        yield f"start-up: {count} CRDs", partial(bench.load, count, 2)


def servers(bench: Bench) -> Iterator[tuple[str, Callable[[], Timing]]]:
    for count in (1000, 10000):
        yield f"serve: create {count:,} objects", partial(bench.serve, partial(create, count), "object")
    for count in (300, 3000):
        yield f"serve: create {count:,} Services", partial(bench.serve, partial(create_services, count), "object")
    for count in (1000, 10000):
        yield f"serve: 20 lists of {count:,}", partial(bench.serve, partial(list_and_page, count), "item")
    for count in (500, 5000):
        yield f"serve: 400 selections among {count:,}", partial(bench.serve, partial(select, count), "candidate")
    for watches in (10, 100):
        yield f"serve: {watches} watches of 1,000", partial(bench.serve, partial(watch, 1000, watches), "event")
    for count in (300, 3000):
        work = partial(follow_mirrors, count)
        yield f"serve: an operator with {count:,} CRs", partial(bench.serve, work, "CR", inputs.mirrors(0, 0))
    for count in (100, 1000):
        yield f"serve: a Deployment of {count:,} pods", partial(bench.serve, partial(run_pods, count), "pod")


def go_operators(bench: Bench) -> Iterator[tuple[str, Callable[[], Timing]]]:
    if shutil.which("go") is None:
        return
    yield "go: 10 children, no faults", partial(bench.go, inputs.go_children(1, 1, inputs.NO_FAULTS), 1000000)
    yield "go: 10 children, 3 CRs, no faults", partial(bench.go, inputs.go_children(3, 1, inputs.NO_FAULTS), 1000000)
    yield "go: 10 children, 3 CRs, 4 edits", partial(bench.go, inputs.go_children(3, 4, {}), 200000)


def print_row(name: str, timings: Sequence[Timing]) -> None:
    _, count, unit = timings[0]
    seconds = statistics.median(run.seconds for run, _, _ in timings)
    cpu = statistics.median(run.cpu_seconds for run, _, _ in timings)
    peak = max(run.peak_bytes for run, _, _ in timings) >> 20
    print(
        f"| {name} | {count:,} | {seconds:.2f} | {cpu:.2f} | {cpu / count * 1e6:,.1f} per {unit} | {peak} |", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run the cases whose names match this regular expression")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each case (default: 3)")
    parser.add_argument("--program", type=Path, default=ROOT / "build/settle", help="the settle program")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the inputs and the HTML report")
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(str(arguments.program.resolve()), (arguments.keep or Path(temporary)).resolve())
        bench.folder.mkdir(parents=True, exist_ok=True)
        known = [case for cases in (searches, traces, start_ups, servers, go_operators) for case in cases(bench)]
        chosen = [(name, case) for name, case in known if re.search(arguments.only, name)]
        if not chosen:
            parser.error(f"no case matches; there are: {'; '.join(name for name, _ in known)}")
        print("| Case | Work | Seconds | CPU seconds | CPU microseconds | Peak MiB |\n" + "| --- " * 6 + "|")
        for name, case in chosen:
            print_row(name, [case() for _ in range(arguments.repeats)])


if __name__ == "__main__":
    main()
