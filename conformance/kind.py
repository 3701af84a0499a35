"""What the generator knows of one kind."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from documents import nested

TIME = "2024-01-01T00:00:00Z"
CONDITION = {"type": "Available", "status": "True", "reason": "Fine", "message": "", "lastTransitionTime": TIME}


@dataclass
class Kind:
    api_version: str
    name: str
    plural: str
    base: Any
    """A valid object, without its metadata."""
    changes: list[Any]
    """Fragments to lay over an object. Not all of them leave it valid."""
    statuses: list[Any] = field(default_factory=list)
    rare: list[Any] = field(default_factory=list)
    """Further fragments, which together are drawn as often as `changes`."""
    fields: list[str] = field(default_factory=list)
    """Field selectors."""
    namespaced: bool = True
    scales: bool = False
    other_version: str = ""
    weight: int = 3


def under(path: str, fragments: list[Any]) -> list[Any]:
    return [nested(path, each) for each in fragments]
