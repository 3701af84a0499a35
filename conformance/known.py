"""The differences that docs/kubernetes.md lists, as far as random requests run into them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


from servers import Answer


@dataclass
class Disagreement:
    path: str
    answers: tuple[Answer, Answer]
    """The real server's, then the simulated one's."""
    earlier: tuple[list[Any], list[Any]]
    """What each has answered about this object before."""
    differences: list[str]

    def codes(self) -> tuple[int, int]:
        return self.answers[0].code, self.answers[1].code

    def only_version_differs(self) -> bool:
        return len(self.differences) == 1 and "/metadata/resourceVersion:" in self.differences[0]

    def real_message(self) -> str:
        return str(self.answers[0].body.get("message", ""))


def defaults_on_read(case: Disagreement) -> bool:
    """Only the real server counts as a write one that stores a default which it had so far added on reading."""
    real, simulated = (answer.body for answer in case.answers)
    return (
        case.only_version_differs()
        and real["kind"] in ("PersistentVolumeClaim", "Job")
        and simulated == case.earlier[1][-1]
        and len(
            {
                each["metadata"]["resourceVersion"]
                for each in case.earlier[0]
                if each["metadata"]["uid"] == real["metadata"]["uid"]
            }
        )
        == 1
    )


def empty_maps(case: Disagreement) -> bool:
    causes = case.answers[0].body.get("details", {}).get("causes", [])
    return (
        case.codes() == (422, 200)
        and all(
            "`immutable` is set" in cause["message"] and not case.answers[1].body.get(cause["field"])
            for cause in causes
        )
        and bool(causes)
    )


def empty_lists(case: Disagreement) -> bool:
    return all(each.endswith("real [], simulated None") for each in case.differences)


def status_of_missing_service(case: Disagreement) -> bool:
    return "/services/" in case.path and "/status" in case.path and case.codes()[1] == 404


def external_name(case: Disagreement) -> bool:
    return case.differences == ["/spec/internalTrafficPolicy: real 'Cluster', simulated absent"]


LISTED = {
    "ExternalName": external_name,
    "defaults on read": defaults_on_read,
    "empty maps": empty_maps,
    "empty lists": empty_lists,
    "missing Service": status_of_missing_service,
}


def listed_as(case: Disagreement) -> str:
    """The difference's name in the docs, or the empty string."""
    return next((name for name, matches in LISTED.items() if matches(case)), "")
