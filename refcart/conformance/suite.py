"""A verification cut into tests that can run in any order, in any process."""

from collections import Counter
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from msgspec import structs

from refcart.auditing.results.baseline import read_baseline
from refcart.conformance.api import Implementation, connect, stored_golden_cases
from refcart.conformance.generators.schedule import PROPERTIES
from refcart.conformance.protocol.messages import AdapterError, NoAnswer
from refcart.conformance.results.saving import save_cases
from refcart.conformance.results.verification import Verification
from refcart.conformance.running.coverage import withheld_of_all
from refcart.conformance.running.plan import Plan
from refcart.conformance.running.run import run
from refcart.formats.documents import Case

_RUN_AS_A_WHOLE = "anything-is-checked"
_OF_THE_PLAN = ("examples", "seed", "fail_on", "restarts")


@cache
def _golden() -> dict[str, Case]:
    return {f"golden-{case.name}": case for case in stored_golden_cases()}


def every_name() -> list[str]:
    return [*_golden(), *(f"property-{name}" for name in PROPERTIES), _RUN_AS_A_WHOLE]


class Suite:
    """Its tests share one adapter and its restarts. Together they run the cases of `verify`."""

    def __init__(self, implementation: Implementation | None = None, **options: Any) -> None:
        """`options` are those of `connect` and `_OF_THE_PLAN`, and `baseline` and `save`."""
        own = {name: options.pop(name) for name in _OF_THE_PLAN if name in options}
        baseline = read_baseline(options.pop("baseline", None))
        self._plan = Plan(**own, baseline=baseline, judges_coverage=False)
        self._save = options.pop("save", None)
        self._connection = connect(implementation, **options)
        self._broken: str | None = None

    def names(self) -> list[str]:
        """The tests whose needs the adapter's handshake meets. This starts the adapter."""
        return [*filter(self._is_offered, _golden()), *self._shares, _RUN_AS_A_WHOLE]

    def _is_offered(self, golden: str) -> bool:
        try:
            self._connection.capabilities.sendable(_golden()[golden].input)
        except NoAnswer:
            return False
        return True

    @cached_property
    def _shares(self) -> Counter[str]:
        """How many generated cases each property's test has."""
        planned_cases = self._plan.generated(self._connection.capabilities)
        return Counter(f"property-{planned.name}" for planned in planned_cases)

    def run(self, name: str) -> Verification:
        if name == _RUN_AS_A_WHOLE:
            return self._as_a_whole()
        if self._broken:
            raise AdapterError(self._broken)
        try:
            result = run(self._connection, self._plan_of(name))
        except AdapterError as error:
            self._broken = str(error)
            raise
        if self._connection.restarts > self._plan.restarts:
            self._broken = f"The adapter used up its {self._plan.restarts} restarts in other tests."
        if self._save is not None:
            save_cases(result, self._save)
        return result

    def _as_a_whole(self) -> Verification:
        """The last test. pytest lets skipped tests pass, so this fails if too many are skipped."""
        first = next((each for each in map(self.run, self.names()[:-1]) if each.checked), None)
        if first is None:
            raise AdapterError("Nothing was checked, so nothing passed.")
        if lacking := withheld_of_all(self._connection, self._plan):
            raise AdapterError("\n".join(lacking))
        return structs.replace(first, findings=[], tests=[], now_passing=[])

    def _plan_of(self, name: str) -> Plan:
        if name in _golden():
            return replace(self._plan, stored=[_golden()[name]], examples=0)
        only = [name.removeprefix("property-")]
        return replace(self._plan, properties=only, examples=self._shares[name])

    def close(self) -> None:
        self._connection.close()
