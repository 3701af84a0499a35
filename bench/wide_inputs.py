"""The scenarios that bench/wide.py times, each at any size. They are JSON, which settle reads as it does YAML."""

from __future__ import annotations

from typing import Any

from measuring import ROOT

Json = dict[str, Any]
NO_FAULTS = {"crashes": 0, "apiErrors": 0, "cacheLag": 0}


def named(kind: str, name: str, **fields: object) -> Json:
    return {"kind": kind, "metadata": {"name": name}, **fields}


def brokers(clusters: int, replicas: int, edits: int) -> Json:
    """An operator with ten children for each cluster, one of them a StatefulSet."""
    names = [f"mq{index}" for index in range(clusters)]
    grow = {"spec": {"replicas": replicas + 1}}
    return {
        "objects": [
            str(ROOT / "scenarios/rabbitmq/crd.yaml"),
            *(named("RabbitmqCluster", name, spec={"replicas": replicas}) for name in names),
        ],
        "controllers": [{"use": "rabbitmq", "with": {"checkOwner": True}}],
        "edits": {
            "budget": edits,
            "anyOf": [{"patch": f"RabbitmqCluster/{name}", "merge": grow} for name in names]
            + [{"delete": f"RabbitmqCluster/{names[0]}"}],
        },
        "properties": [
            {"name": "grows", "forEach": "StatefulSet", "transition": "self.spec.replicas >= oldSelf.spec.replicas"}
        ],
    }


def mirrors(count: int, edits: int) -> Json:
    names = [f"m{index}" for index in range(count)]
    changes = [{"patch": f"Mirror/{name}", "merge": {"spec": {"value": "b"}}} for name in names]
    return {
        "kinds": ["Mirror"],
        "objects": [named("Mirror", name, spec={"value": "a"}) for name in names],
        "controllers": [{"use": "mirror"}],
        **({"edits": {"budget": edits, "anyOf": changes}} if edits else {}),
    }


def pod_template(name: str, image: str) -> Json:
    return {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": name, "image": image}]}}


def pod_set(kind: str, name: str, replicas: int) -> Json:
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": pod_template(name, "a")}
    if kind == "StatefulSet":
        spec["podManagementPolicy"] = "Parallel"
    return named(kind, name, apiVersion="apps/v1", spec=spec)


def workload(kind: str, replicas: int) -> Json:
    """Kubernetes' own controllers alone: a Deployment or a StatefulSet gets a new image, or is deleted."""
    update = {"patch": f"{kind}/web", "merge": {"spec": {"template": pod_template("web", "b")}}}
    edits = {"anyOf": [update, {"delete": f"{kind}/web"}]}
    return {"objects": [pod_set(kind, "web", replicas)], "start": "settled", "edits": edits}


def bystanders(count: int) -> Json:
    """Deployments that the operator has nothing to do with, as a chart brings them."""
    scenario = mirrors(2, 2)
    scenario["objects"] += [pod_set("Deployment", f"d{index}", 1) for index in range(count)]
    return scenario


def long_run(rounds: int, secrets: int) -> Json:
    """Its shortest counterexample has the operator follow so many edits in turn, beside Secrets that reports hide."""
    followed = "object('Mirror', 'm').?status.?value.orValue('') == object('Mirror', 'm').spec.value"
    values = [*(str(number % 50) for number in range(1, rounds)), "last"]
    edits = [{"patch": "Mirror/m", "merge": {"spec": {"value": value}}, "when": followed} for value in values]
    return {
        **mirrors(0, 0),
        "objects": [
            named("Mirror", "m", spec={"value": "0"}),
            *(named("Secret", f"s{index}", stringData={"key": f"password-{index:06}"}) for index in range(secrets)),
        ],
        "faults": NO_FAULTS,
        "edits": {"inOrder": edits},
        "properties": [{"name": "short", "forEach": "Mirror", "always": "self.spec.value != 'last'"}],
    }


def wide_map(keys: int) -> Json:
    """One edit adds so many keys before the present ones, and another erases those."""
    present = {f"k{index}": "v" for index in range(keys)}
    added = named("ConfigMap", "c", apiVersion="v1", data={f"j{index}": "v" for index in range(keys)})
    return {
        "objects": [named("ConfigMap", "c", data=present)],
        "edits": {"anyOf": [{"apply": added}, {"patch": "ConfigMap/c", "merge": {"data": dict.fromkeys(present)}}]},
    }


def definition(index: int, groups: int) -> Json:
    """A CRD with about forty schema nodes for each group of fields."""
    field = {"type": "string", "default": "x", "pattern": "^[a-z]+$", "description": "What it is for. " * 12}
    item = {"type": "object", "required": ["f0"], "properties": {f"f{number}": field for number in range(36)}}
    entries = {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["f0"], "items": item}
    group = {
        "type": "object",
        "default": {},
        "properties": {"entries": entries, "size": {"type": "integer", "default": 1}},
        "x-kubernetes-validations": [{"rule": "self.size > 0"}],
    }
    spec = {"type": "object", "properties": {f"g{number}": group for number in range(groups)}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        **named("CustomResourceDefinition", f"things{index}.example.com"),
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": f"Thing{index}", "plural": f"things{index}"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def go_children(count: int, edits: int, faults: Json) -> Json:
    """For the example "ten children" of go/manager_test.go."""
    names = [f"c{index}" for index in range(count)]
    changes = [{"patch": f"ConfigMap/{name}", "merge": {"data": {"size": "2"}}} for name in names]
    return {
        "objects": [named("ConfigMap", name, data={"size": "1"}) for name in names],
        "controllers": [{"go": "example"}],
        "faults": faults,
        "edits": {"budget": edits, "anyOf": changes},
        "properties": [{"name": "all", "eventuallyAlways": f"objects('Secret').size() == {10 * count}"}],
    }
