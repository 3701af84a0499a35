"""Custom kinds: one with a rich schema, subresources and two versions, and one with no schema to speak of."""

from __future__ import annotations

from typing import Any

from kind import CONDITION, TIME, Kind, under

GROUP = "conformance.settle.dev"
TEXT = {"type": "string"}
OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def record(properties: Any, **more: Any) -> Any:
    return {"type": "object", "properties": properties, **more}


def keyed(key: str, properties: Any) -> Any:
    item = record({key: TEXT, **properties}, required=[key])
    return {"type": "array", "items": item, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [key]}


def ruled(schema: Any, *rules: Any) -> Any:
    return {**schema, "x-kubernetes-validations": list(rules)}


SHORT = {"type": "string", "maxLength": 8}
SPEC = {
    "engine": {"type": "string", "enum": ["red", "green"]},
    "replicas": {"type": "integer", "format": "int32", "minimum": 0, "maximum": 9, "default": 1},
    "size": ruled({"type": "integer"}, {"rule": "self >= oldSelf", "messageExpression": "'may not shrink'"}),
    "zone": ruled(SHORT, {"rule": "self == oldSelf", "reason": "FieldValueForbidden"}),
    "era": ruled(SHORT, {"rule": "oldSelf.hasValue() || self == 'first'", "optionalOldSelf": True}),
    "ratio": {"type": "number", "exclusiveMinimum": True, "minimum": 0, "multipleOf": 0.5},
    "port": {"x-kubernetes-int-or-string": True, "anyOf": [{"type": "integer"}, TEXT]},
    "host": {"type": "string", "pattern": "^[a-z]+$", "minLength": 2},
    "since": {"type": "string", "format": "date-time"},
    "note": {"type": "string", "nullable": True},
    "backup": record({"keep": {"type": "integer", "default": 7}, "to": TEXT}),
    "tuning": record({"level": {"type": "string", "default": "low"}}, default={}),
    "source": record({"url": TEXT, "path": TEXT}, oneOf=[{"required": ["url"]}, {"required": ["path"]}]),
    "pair": record({"a": TEXT, "b": TEXT}) | {"x-kubernetes-map-type": "atomic"},
    "users": keyed("name", {"role": ruled(SHORT, {"rule": "self == oldSelf"}), "quota": {"type": "integer"}})
    | {"maxItems": 3},
    "tags": {"type": "array", "items": TEXT, "x-kubernetes-list-type": "set"},
    "flags": {"type": "array", "items": TEXT, "minItems": 1},
    "limits": {"type": "object", "additionalProperties": {"type": "integer"}, "maxProperties": 2},
    "config": OPEN,
    "extra": {**OPEN, "x-kubernetes-embedded-resource": True},
}
ODD_ONLY = {"rule": "self.engine != 'green' || self.replicas % 2 == 1", "fieldPath": ".replicas"}
STATUS = record(
    {
        "phase": {"type": "string", "enum": ["New", "Ready"]},
        "replicas": {"type": "integer"},
        "selector": TEXT,
        "conditions": keyed("type", dict.fromkeys(("status", "reason", "message", "lastTransitionTime"), TEXT)),
    }
)
SCALE = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
RICH = {
    "served": True,
    "subresources": {"status": {}, "scale": {**SCALE, "labelSelectorPath": ".status.selector"}},
    "selectableFields": [{"jsonPath": ".spec.engine"}, {"jsonPath": ".spec.replicas"}],
    "schema": {
        "openAPIV3Schema": record({"spec": ruled(record(SPEC, required=["engine"]), ODD_ONLY), "status": STATUS})
    },
}
BARE = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": OPEN}}


def definition(kind: str, scope: str, versions: list[Any]) -> Any:
    plural = kind.lower() + "s"
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {"group": GROUP, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": versions},
    }


DEFINITIONS = [
    definition("Database", "Namespaced", [{**RICH, "name": name, "storage": name == "v1"} for name in ("v1", "v2")]),
    definition("Blob", "Cluster", [BARE]),
]

KINDS = [
    Kind(
        f"{GROUP}/v1",
        "Database",
        "databases",
        {"spec": {"engine": "red"}},
        under(
            "spec",
            [
                {"engine": "green"},
                {"replicas": 2},
                {"replicas": 3, "size": 5},
                {"size": 4, "zone": "a"},
                {"zone": "b", "era": "first"},
                {"era": "second"},
                {"ratio": 1.5, "port": 80},
                {"ratio": 2, "port": "http", "host": "db"},
                {"since": TIME, "note": "n"},
                {"backup": {}},
                {"backup": {"keep": 1, "to": "there", "unknown": 1}},
                {"tuning": {"level": "high"}, "pair": {"a": "1"}},
                {"source": {"url": "u"}},
                {"source": {"path": "p"}, "pair": {"b": "2"}},
                {"users": [{"name": "ann", "role": "admin"}, {"name": "bo"}]},
                {"users": [{"name": "cy", "quota": 1}, {"name": "ann", "role": "guest"}]},
                {"users": [{"name": "bo", "quota": 2}, {"name": "ann"}]},
                {"tags": ["a", "b"], "flags": ["x"]},
                {"tags": ["c", "a"], "flags": ["y", "y"]},
                {"limits": {"a": 1}},
                {"limits": {"b": 2, "c": 3}},
                {"config": {"deep": {"list": [1, {"a": None}], "on": True}}},
                {"config": {"deep": {"other": {}}, "plain": 1}},
                {"extra": {"apiVersion": "v1", "kind": "Thing", "metadata": {"name": "t", "labels": {"a": "b"}}}},
            ],
        ),
        [{"phase": "New"}, {"phase": "Ready", "replicas": 2, "selector": "a=b"}, {"conditions": [CONDITION]}],
        fields=["spec.engine=red", "spec.replicas!=1"],
        scales=True,
        other_version=f"{GROUP}/v2",
        weight=12,
    ),
    Kind(
        f"{GROUP}/v1",
        "Blob",
        "blobs",
        {"spec": {"a": 1}},
        [{"spec": {"b": {"c": [1, 2]}}}, {"spec": {"b": "flat"}}, {"status": {"ok": True}}, {"top": {}}],
        namespaced=False,
    ),
]
