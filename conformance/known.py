"""The differences that docs/kubernetes.md lists, as far as random requests run into them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from servers import Answer


@dataclass
class Disagreement:
    history: list[str]
    """The episode's requests so far, this one last."""
    answers: tuple[Answer, Answer]
    """The real server's, then the simulated one's."""
    earlier: tuple[list[Any], list[Any]]
    """What each has answered about this object before."""
    differences: list[str]

    def codes(self) -> tuple[int, int]:
        return self.answers[0].code, self.answers[1].code

    def only_in(self, *fields: str) -> bool:
        return all(any(f"/metadata/{field}" in each for field in fields) for each in self.differences)

    def only_real_wrote(self) -> bool:
        versions = [each["metadata"]["resourceVersion"] for each in self.earlier[1]]
        return self.only_in("resourceVersion") and self.answers[1].body["metadata"]["resourceVersion"] in versions


def stored_form(case: Disagreement) -> bool:
    if not case.only_real_wrote():
        return False
    real = case.answers[0].body
    versions = {
        each["metadata"]["resourceVersion"]
        for each in case.earlier[0]
        if each["metadata"]["uid"] == real["metadata"]["uid"]
    }
    first_write = real["kind"] in ("PersistentVolumeClaim", "Job") and len(versions) == 1
    applied_empty = any("settle.dev" in each and "apply-patch" in each and ": []" in each for each in case.history)
    return first_write or applied_empty


def external_name(case: Disagreement) -> bool:
    was_external = any(each.get("spec", {}).get("type") == "ExternalName" for each in case.earlier[0])
    about_policy = ["internalTrafficPolicy:" in each or "/resourceVersion:" in each for each in case.differences]
    return was_external and all(about_policy)


def clock(case: Disagreement) -> bool:
    def order(body: Any) -> list[tuple[str, str]]:
        return [(each["manager"], each.get("subresource", "")) for each in body["metadata"].get("managedFields", [])]

    pairs = [(case.answers[0].body, case.answers[1].body), *list(zip(*case.earlier))[-1:]]
    return case.only_in("resourceVersion") and any(order(real) != order(simulated) for real, simulated in pairs)


def respelled_quantities(case: Disagreement) -> bool:
    return case.only_in("managedFields", "resourceVersion") and '"averageValue": "0.5"' in case.history[-1]


def empty_maps(case: Disagreement) -> bool:
    if case.codes() != (422, 200):
        return False
    causes = case.answers[0].body["details"].get("causes", [])
    empty = ["`immutable` is set" in each["message"] and each["field"] not in case.answers[1].body for each in causes]
    return bool(empty) and all(empty)


def answers_to_deletes(case: Disagreement) -> bool:
    return all(each.endswith("real [], simulated None") for each in case.differences) or (
        case.codes() == (200, 200) and '"dryRun"' in case.history[-1] and not case.answers[0].body["metadata"]
    )


def missing_service(case: Disagreement) -> bool:
    return "/services/" in case.history[-1] and "/status" in case.history[-1] and case.codes()[1] == 404


def panics(case: Disagreement) -> bool:
    return case.codes() == (0, 422)


LISTED = {
    "stored form": stored_form,
    "ExternalName": external_name,
    "clock": clock,
    "respelled quantities": respelled_quantities,
    "empty maps": empty_maps,
    "answers to deletes": answers_to_deletes,
    "missing Service": missing_service,
    "panics": panics,
}


def listed_as(case: Disagreement) -> str:
    """The difference's name in the docs, or the empty string."""
    return next((name for name, matches in LISTED.items() if matches(case)), "")
