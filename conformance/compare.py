"""Compares two servers' answers, up to the values that each server makes up."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from documents import Steps, pointer
from servers import Answer

PAIRED = {"uid", "resourceVersion", "clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort"}
MADE_UP = re.compile(r"(kube-api-access|generated)-\w{5}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# The requests' own times are all earlier.
SERVER_TIME = re.compile(r"20(2[5-9]|[3-9]\d)-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def masked(value: Any) -> Any:
    """Without the servers' times and random names, and so without the order that time gives to managers."""
    if isinstance(value, str):
        return MADE_UP.sub("(random)", SERVER_TIME.sub("(time)", value))
    if isinstance(value, list):
        return [masked(each) for each in value]
    if not isinstance(value, dict):
        return value
    result = {masked(key): each if key == "uid" else masked(each) for key, each in value.items()}
    if isinstance(result.get("managedFields"), list):
        order = ("manager", "operation", "subresource", "apiVersion", "time")
        result["managedFields"] = {
            " ".join(each.get(key, "") for key in order): each for each in result["managedFields"]
        }
    return result


class Comparison:
    """Remembers which uids, versions and addresses belong together.

    So a write that changes the resourceVersion on only one of the servers is a difference.
    """

    def __init__(self, causes: bool) -> None:
        self.causes = causes
        self.partners: dict[tuple[str, Any], Any] = {}

    def differences(self, real: Answer, simulated: Answer) -> list[str]:
        outcomes = [(each.code, each.body.get("reason") if each.code >= 300 else "") for each in (real, simulated)]
        if outcomes[0] != outcomes[1]:
            return [f"real {outcomes[0]}, simulated {outcomes[1]}"]
        if real.code >= 300:
            return list(self.compare_causes(real.body, simulated.body)) if self.causes else []
        bodies = [masked(each.body) for each in (real, simulated)]
        for body in bodies:
            if "items" in body:
                del body["metadata"]
        return list(self.walk(bodies[0], bodies[1], ()))

    @staticmethod
    def compare_causes(real: Any, simulated: Any) -> Iterator[str]:
        fields = [
            [cause.get("field") for cause in each.get("details", {}).get("causes", [])] for each in (real, simulated)
        ]
        if len(set(fields[0]) - {"<nil>"}) == 1 and fields[0][:1] != fields[1][:1]:
            yield f"causes: real {fields[0]}, simulated {fields[1]}"

    def walk(self, real: Any, simulated: Any, steps: Steps) -> Iterator[str]:
        if isinstance(real, dict) and isinstance(simulated, dict):
            for key in sorted(real.keys() | simulated.keys()):
                yield from self.walk(real.get(key, ...), simulated.get(key, ...), (*steps, key))
        elif isinstance(real, list) and isinstance(simulated, list) and len(real) == len(simulated):
            for index, pair in enumerate(zip(real, simulated)):
                yield from self.walk(*pair, (*steps, index))
        elif not self.same(real, simulated, steps):
            shown = ["absent" if each is ... else repr(each) for each in (real, simulated)]
            yield f"{pointer(steps)}: real {shown[0]}, simulated {shown[1]}"

    def same(self, real: Any, simulated: Any, steps: Steps) -> bool:
        if type(real) is not type(simulated):
            return False
        field = next(step for step in reversed(steps) if isinstance(step, str))
        if field not in PAIRED or not isinstance(real, (str, int)) or "None" in (real, simulated):
            return bool(real == simulated)
        # A freed address or port may be handed out again, so only uids and versions keep their partners.
        if field not in ("uid", "resourceVersion"):
            return True
        forward = self.partners.setdefault((f"real {field}", real), simulated)
        backward = self.partners.setdefault((f"simulated {field}", simulated), real)
        return bool(forward == simulated and backward == real)
