"""Small operations on JSON documents. None changes its arguments."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

Steps = tuple[Any, ...]
REMOVE = object()


def nested(path: str, value: Any) -> Any:
    """nested("a.b", 1) is {"a": {"b": 1}}."""
    for name in reversed(path.split(".")):
        value = {name: value}
    return value


def overlay(base: Any, fragment: Any) -> Any:
    """Merges maps by key, and containers by name. A None removes."""
    if not isinstance(fragment, dict):
        return fragment
    result = dict(base) if isinstance(base, dict) else {}
    for key, value in fragment.items():
        if value is None:
            result.pop(key, None)
        elif key == "containers" and isinstance(result.get(key), list) and isinstance(value, list):
            named = {each.get("name"): each for each in result[key]}
            named |= {each["name"]: overlay(named.get(each["name"]), each) for each in value}
            result[key] = list(named.values())
        else:
            result[key] = overlay(result.get(key), value)
    return result


def parts(value: Any, steps: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    """Every value below this one, with the way to it."""
    children = sorted(value.items()) if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield (*steps, step), child
        yield from parts(child, (*steps, step))


def replaced(document: Any, steps: Steps, value: Any) -> Any:
    result = parent = copy.deepcopy(document)
    for step in steps[:-1]:
        parent = parent[step]
    if value is REMOVE:
        del parent[steps[-1]]
    else:
        parent[steps[-1]] = value
    return result


def pointer(steps: Steps) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)
