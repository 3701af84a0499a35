"""Seeded random requests. An episode works on two or three objects of one kind, in a namespace of its own."""

from __future__ import annotations

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from documents import REMOVE, Steps, overlay, parts, pointer, replaced
from kind import Kind
from kinds import ACCOUNTS

JSON = "application/json"
OWNERS = [{"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": name} for name in ("one", "two")]
METADATA: list[Any] = [
    {"labels": {"tier": "front"}},
    {"labels": {"tier": "back", "size": "3"}},
    {"labels": {"tier": None}},
    {"annotations": {"example.com/note": "a"}},
    {"annotations": {"example.com/note": "b", "empty": ""}},
    {"finalizers": ["example.com/a"]},
    {"finalizers": ["example.com/b", "example.com/a"]},
    {"finalizers": []},
    {"finalizers": None},
    {"finalizers": ["bare"]},
    {"ownerReferences": OWNERS},
    {"ownerReferences": [{**OWNERS[1], "controller": True, "blockOwnerDeletion": True}]},
    {"generation": 7, "creationTimestamp": "2020-01-01T00:00:00Z"},
]
DIRECTIVES: list[Any] = [
    {"labels": {"$patch": "replace", "only": "this"}},
    {"annotations": {"$patch": "delete"}},
    {"labels": {"$retainKeys": ["tier", "episode"], "tier": "kept"}},
    {"$deleteFromPrimitiveList/finalizers": ["example.com/a"]},
    {"$setElementOrder/finalizers": ["example.com/a", "example.com/c"], "finalizers": ["example.com/c"]},
    {"ownerReferences": [{"$patch": "delete", "uid": "one"}]},
    {"ownerReferences": [{"$patch": "replace"}, OWNERS[0]]},
    {"$setElementOrder/ownerReferences": [{"uid": "two"}, {"uid": "one"}]},
]
DELETE_OPTIONS: list[Any] = [
    *[{}] * 4,
    *({"propagationPolicy": policy} for policy in ("Orphan", "Foreground", "Background", "Sideways")),
    *({"gracePeriodSeconds": seconds} for seconds in (0, 0, 20, 900)),
    {"orphanDependents": False},
    {"preconditions": {"uid": "other"}},
]
LABEL_SELECTORS = ["", ",tier=front", ",tier!=front", ",tier in (front,back)", ",!tier", ",size>2", ",tier in"]
ODD_VALUES: list[Any] = [REMOVE, REMOVE, REMOVE, None, "", "Not valid!", "other", 0, -1, 70000, [], {}]
# Changing these at random would make requests that are about another object, or that depend on a server's own values.
UNTOUCHED = {"apiVersion", "kind"}, {"name", "namespace", "generateName", "managedFields", "resourceVersion", "uid"}

Memory = dict[str, list[Any]]
"""What one server has answered about each object, oldest first."""


@dataclass
class Request:
    method: str
    path: str
    body: Callable[[Memory], Any] = lambda _: None
    """A body may hold uids and versions, so it is made for each server from that server's answers."""
    content_type: str = JSON


class Episode:
    def __init__(self, seed: int, number: int, kinds: list[Kind]) -> None:
        self.random = random.Random(f"{seed}/{number}")
        self.kind = self.random.choices(kinds, [each.weight for each in kinds])[0]
        self.tag = f"e{number}"
        self.name = ""
        self.api_version = self.kind.api_version
        self.seen: Memory = {}
        """The real server's answers, which steer the choices."""
        self.exists: set[str] = set()

    def setup(self) -> list[tuple[str, Any]]:
        """What to create first."""
        objects: list[tuple[str, Any]] = [("/api/v1/namespaces", {"metadata": {"name": self.tag}})]
        if self.kind.name == "Pod":
            objects += [(f"/api/v1/namespaces/{self.tag}/serviceaccounts", each) for each in ACCOUNTS]
        return objects

    def next(self) -> Request:
        kind = self.kind
        self.name = f"{self.tag}-{self.random.choice('aaab')}"
        self.api_version = kind.other_version if kind.other_version and self.chance(0.2) else kind.api_version
        if self.name not in self.exists and self.chance(0.8):
            return self.create() if self.chance(0.7) else self.apply()
        makers = [self.create, self.get, self.listing, self.delete, self.delete, self.json_patch, self.json_patch]
        makers += [self.update, self.apply, self.patch, self.patch] * 3
        makers += [self.scale] * 3 if kind.scales else []
        makers += [self.evict, self.evict, self.bind, self.budget, self.budget] if kind.name == "Pod" else []
        makers += [self.finalize] * 3 if kind.name == "Namespace" else []
        return self.random.choice(makers)()

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def path(self, *tail: str, **query: str) -> str:
        root = f"/apis/{self.api_version}" if "/" in self.api_version else "/api/v1"
        scope = ["namespaces", self.tag] if self.kind.namespaced else []
        path = "/".join([root, *scope, self.kind.plural, *filter(None, tail)])
        return f"{path}?{urlencode(query)}" if query else path

    def write_path(self, *tail: str, **query: str) -> str:
        if self.chance(0.05):
            query["dryRun"] = "All"
        if self.chance(0.1):
            query["fieldValidation"] = "Strict"
        if self.chance(0.3):
            query.setdefault("fieldManager", "editor")
        return self.path(*tail, **query)

    def subresource(self) -> str:
        return "status" if self.kind.statuses and self.chance(0.25) else ""

    def fragment(self, subresource: str = "") -> Any:
        kind = self.kind
        if kind.statuses and self.chance(0.8 if subresource else 0.05):
            return {"status": self.random.choice(kind.statuses)}
        if self.chance(0.3):
            return {"metadata": self.random.choice(METADATA)}
        if self.chance(0.02):
            return {"unknownField": 1}
        return self.random.choice(kind.rare if kind.rare and self.chance(0.5) else kind.changes)

    def pick_part(self, document: Any) -> Steps:
        """The way to some part of a document."""
        top, meta = UNTOUCHED
        ways = [
            steps
            for steps, _ in parts(document)
            if steps[0] not in top and (steps[0] != "metadata" or (len(steps) > 1 and steps[1] not in meta))
        ]
        return self.random.choice(ways or [("absent",)])

    def spoiler(self, document: Any) -> Callable[[Any], Any]:
        """Mostly nothing; else an edit that puts an odd value somewhere in documents of this shape."""
        steps, value = self.pick_part(document), self.random.choice(ODD_VALUES)
        if steps == ("absent",) or self.chance(0.85):
            return lambda each: each
        return lambda each: replaced(each, steps, value)

    def manifest(self, subresource: str = "") -> Any:
        result = overlay(self.kind.base, {"metadata": {"labels": {"episode": self.tag}}})
        for _ in range(self.random.randrange(4)):
            result = overlay(result, self.fragment(subresource))
        identity = {"apiVersion": self.api_version, "kind": self.kind.name, "metadata": {"name": self.name}}
        result = json.loads(json.dumps(overlay(result, identity)).replace("$ns", self.tag))
        return self.spoiler(result)(result)

    def recall(self) -> Callable[[Memory], Any]:
        """The object as it was last seen or, at times, earlier."""
        name, api_version = self.name, self.api_version
        index = self.random.randrange(len(self.seen[name])) if self.chance(0.1) else -1
        return lambda memory: {**memory[name][index], "apiVersion": api_version}

    def create(self) -> Request:
        body = self.manifest()
        if self.chance(0.03):
            del body[self.random.choice(["apiVersion", "kind"])]
        if self.chance(0.1):
            # Without the episode's label these stay out of lists, where random names would have a random order.
            names = [{"name": self.tag + ending} for ending in ("_A", ".a", "-" + "a" * 60, "-")]
            # A Service with no name at all would stall the real server's address allocator.
            nameless = {"name": "_"} if self.kind.name == "Service" else {}
            body = {**body, "metadata": self.random.choice([*names, nameless, *[{"generateName": "generated-"}] * 3])}
        return Request("POST", self.write_path(), lambda _: body)

    def get(self) -> Request:
        return Request("GET", self.path(self.name, self.subresource()))

    def listing(self) -> Request:
        query = {"labelSelector": f"episode={self.tag}{self.random.choice(LABEL_SELECTORS)}"}
        if self.chance(0.4):
            query["fieldSelector"] = self.random.choice([*self.kind.fields, f"metadata.name={self.name}", "spec.no=1"])
        return Request("DELETE" if self.chance(0.25) else "GET", self.path(**query))

    def update(self) -> Request:
        subresource = self.subresource()
        path = self.write_path(self.name, subresource)
        if self.name not in self.seen or self.chance(0.15):
            body = self.manifest(subresource)
            return Request("PUT", path, lambda _: body)
        recall = self.recall()
        fragment = {} if self.chance(0.15) else self.fragment(subresource)
        if self.chance(0.1):
            forgotten = self.random.choice(["resourceVersion", "uid", "managedFields"])
            fragment = overlay({}, fragment) | {"metadata": {forgotten: None}}
        spoil = self.spoiler(overlay(recall(self.seen), fragment))
        return Request("PUT", path, lambda memory: spoil(overlay(recall(memory), fragment)))

    def patch(self) -> Request:
        subresource = self.subresource()
        strategic = self.chance(0.05 if "settle" in self.api_version else 0.5)
        body = self.fragment(subresource)
        body = (
            {"metadata": self.random.choice(DIRECTIVES)} if strategic and self.chance(0.2) else self.spoiler(body)(body)
        )
        content_type = f"application/{'strategic-' if strategic else ''}merge-patch+json"
        path = self.write_path(self.name, subresource)
        if self.name not in self.seen or self.chance(0.9):
            return Request("PATCH", path, lambda _: body, content_type)
        recall, field = self.recall(), self.random.choice(["resourceVersion", "uid"])

        def guarded(memory: Memory) -> Any:
            return {**body, "metadata": {field: recall(memory)["metadata"][field]}}

        return Request("PATCH", path, guarded, content_type)

    def json_patch(self) -> Request:
        target = pointer(self.pick_part(self.seen.get(self.name, [{}])[-1]))
        operations: list[Any] = [
            {"op": "remove", "path": target},
            {"op": "remove", "path": "/metadata/finalizers"},
            {"op": "replace", "path": target, "value": self.random.choice(ODD_VALUES[3:])},
            {"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/c"},
            {"op": "add", "path": "/metadata/labels/example.com~1x", "value": "y"},
            {"op": "test", "path": "/metadata/labels/tier", "value": "front"},
            {"op": "copy", "from": "/metadata/labels", "path": "/metadata/annotations"},
            {"op": "move", "from": "/metadata/labels/tier", "path": "/metadata/labels/moved"},
        ]
        body = self.random.sample(operations, self.random.choice([1, 1, 2]))
        path = self.write_path(self.name, self.subresource())
        return Request("PATCH", path, lambda _: body, "application/json-patch+json")

    def apply_request(self, subresource: str, body: Any) -> Request:
        query = {"fieldManager": self.random.choice(["ann", "ann", "bo"]), "force": str(self.chance(0.5)).lower()}
        path = self.write_path(self.name, subresource, **query)
        return Request("PATCH", path, lambda _: body, "application/apply-patch+yaml")

    def apply(self) -> Request:
        subresource = self.subresource()
        body = self.manifest(subresource)
        if self.name in self.exists and self.chance(0.2):
            body = {key: value for key, value in body.items() if key in ("apiVersion", "kind", "metadata", "status")}
        elif self.name in self.exists and not subresource and self.chance(0.03):
            del body["apiVersion"]
        return self.apply_request(subresource, body)

    def delete(self) -> Request:
        options = self.random.choice(DELETE_OPTIONS) | ({"dryRun": ["All"]} if self.chance(0.05) else {})
        if self.name not in self.seen or self.chance(0.85):
            return Request("DELETE", self.path(self.name), lambda _: options)
        recall, field = self.recall(), self.random.choice(["resourceVersion", "uid"])

        def guarded(memory: Memory) -> Any:
            return {**options, "preconditions": {field: recall(memory)["metadata"][field]}}

        return Request("DELETE", self.path(self.name), guarded)

    def scale(self) -> Request:
        spec = {"spec": {"replicas": self.random.choice([0, 1, 3, 5, -1])}}
        body = {"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": self.name}, **spec}
        path = self.write_path(self.name, "scale")
        return self.random.choice(
            [
                Request("GET", self.path(self.name, "scale")),
                Request("PUT", path, lambda _: body),
                Request("PATCH", path, lambda _: spec, "application/merge-patch+json"),
                self.apply_request("scale", body),
            ]
        )

    def evict(self) -> Request:
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": self.name}}
        options = self.random.choice([{}, {"deleteOptions": {"gracePeriodSeconds": 0}}])
        return Request("POST", self.path(self.name, "eviction"), lambda _: body | options)

    def budget(self) -> Request:
        """Makes, shows or changes the disruption budget that evictions count against."""
        path = f"/apis/policy/v1/namespaces/{self.tag}/poddisruptionbudgets"
        status = {"observedGeneration": 1, "disruptionsAllowed": self.random.randrange(3), "currentHealthy": 1}
        status["desiredHealthy"] = self.random.randrange(3)
        return self.random.choice(
            [
                Request("POST", path, lambda _: {"metadata": {"name": "all"}, "spec": {"selector": {}}}),
                Request("PATCH", f"{path}/all/status", lambda _: {"status": status}, "application/merge-patch+json"),
            ]
        )

    def bind(self) -> Request:
        body = {"apiVersion": "v1", "kind": "Binding", "metadata": {"name": self.name}, "target": {"name": "node"}}
        return Request("POST", self.path(self.name, "binding"), lambda _: body)

    def finalize(self) -> Request:
        body = self.manifest()
        return Request("PUT", self.path(self.name, "finalize"), lambda _: body)
