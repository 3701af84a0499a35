"""Sends the same seeded random requests to a real Kubernetes API server and to `settle serve`, and compares the answers."""

from __future__ import annotations

import argparse
import itertools
import json
import sys
import time
from collections import Counter
from pathlib import Path

import servers
from compare import Comparison
from episode import Episode, Memory, Request
from kinds import FIXTURES, KINDS
from known import Disagreement, listed_as
from servers import Answer, Server

EPISODE_LENGTH = 25


def create_all(pair: tuple[Server, Server], objects: list[tuple[str, object]]) -> None:
    for server, (path, body) in itertools.product(pair, objects):
        if (answer := server.send("POST", path, body)).code != 201:
            sys.exit(f"cannot create in {path}: {answer.body}")


def remember(episode: Episode, memory: Memory, request: Request, answer: Answer) -> None:
    body = answer.body
    if body.get("kind") == episode.kind.name and "dryRun" not in request.path + json.dumps(request.body(memory)):
        memory.setdefault(body["metadata"]["name"], []).append(body)


def play(episode: Episode, pair: tuple[Server, Server], options: argparse.Namespace, tally: Counter[str]) -> None:
    """Ends at the first difference, since the two servers' objects may differ from then on."""
    create_all(pair, episode.setup())
    memories: tuple[Memory, Memory] = (episode.seen, {})
    comparison = Comparison(options.causes)
    history = []
    for _ in range(min(EPISODE_LENGTH, options.requests - tally["requests"])):
        request = episode.next()
        bodies = [request.body(memory) for memory in memories]
        real, simulated = (
            server.send(request.method, request.path, body, request.content_type) for server, body in zip(pair, bodies)
        )
        tally.update(["requests", f"answered {real.code}"])
        history.append(f"  {real.code} {request.method} {request.path} {request.content_type} {json.dumps(bodies[0])}")
        if differences := comparison.differences(real, simulated):
            earlier = (memories[0].get(episode.name, []), memories[1].get(episode.name, []))
            reason = listed_as(Disagreement(history, (real, simulated), earlier, differences))
            tally[f"listed: {reason}" if reason else "differences"] += 1
            if not reason:
                messages = [
                    f"  {each.body['message'][:400]}" for each in (real, simulated) if not 200 <= each.code < 300
                ]
                lines = [
                    *history[0 if options.verbose else -1 :],
                    *(f"  {each}" for each in differences[:4]),
                    *messages,
                ]
                print(f"{episode.kind.name}, episode {episode.tag[1:]}:", *lines, sep="\n", flush=True)
            return
        for memory, answer in zip(memories, (real, simulated)):
            remember(episode, memory, request, answer)
        if real.code == 404 or (request.method == "DELETE" and "deletionTimestamp" not in real.body["metadata"]):
            episode.exists.discard(episode.name)
        elif real.code < 300 and episode.name in episode.seen:
            episode.exists.add(episode.name)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settle", type=Path, help="the settle program")
    parser.add_argument("--requests", type=int, default=20000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kind", action="append", choices=sorted({each.name for each in KINDS}), metavar="KIND")
    parser.add_argument("--episode", type=int, action="append", help="play only this episode of the seed")
    parser.add_argument("--causes", action="store_true", help="also compare the field that a refusal names")
    parser.add_argument("--verbose", action="store_true", help="show all the requests that led to a difference")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    settle: Path = options.settle.resolve()
    kinds = [each for each in KINDS if not options.kind or each.name in options.kind]
    tally: Counter[str] = Counter()
    with servers.simulated(settle) as simulated, servers.real(settle.parent / "kubernetes") as real:
        pair = (real, simulated)
        print(f"Kubernetes {real.send('GET', '/version').body['gitVersion']}, seed {options.seed}")
        simulated.connection.close()  # It has been idle for as long as the real server took to start.
        create_all(pair, FIXTURES)
        time.sleep(3)  # The real server learns of definitions and classes through its own watches.
        simulated.connection.close()
        for number in options.episode or itertools.count():
            if tally["requests"] >= options.requests:
                break
            play(Episode(options.seed, number, kinds), pair, options, tally)
    print(f"\n{'':10}{'start-up':>12}{'requests a second':>20}")
    for name, server in (("real", real), ("simulated", simulated)):
        print(f"{name:10}{server.start_seconds * 1000:9.0f} ms{server.requests / server.busy_seconds:20.0f}")
    print(*(f"{count:6} {what}" for what, count in sorted(tally.items()) if " " in what), sep="\n")
    print(f"{tally['requests']} requests, {tally['differences']} differences that docs/kubernetes.md does not list")
    return 1 if tally["differences"] else 0


if __name__ == "__main__":
    sys.exit(main())
