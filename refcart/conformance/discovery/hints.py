"""Naming the keys that would explain a failure [protocol.hint]."""

import json
from typing import Any

from msgspec.structs import asdict, replace

from refcart.conformance.discovery.discover import (
    MANY_ROWS,
    Discovery,
    NotCart,
    discover,
    probes_for,
)
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import INPUTS
from refcart.conformance.results.verification import FindingKind
from refcart.conformance.running.judgement import Judgement
from refcart.formats.documents import Problem


class Hints:
    """A key is named only if its own probe finds it, so that no bug passes for a choice."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._found: dict[tuple[str, ...], Discovery | NotCart] = {}

    def _discovery(self, problem: Problem) -> Discovery | NotCart:
        """The result of the probes that can matter to this case. Each set of probes runs once."""
        capabilities = self._connection.capabilities
        always = {INPUTS["missing"], "importances"}.intersection(capabilities.offered)
        probes = probes_for(
            [*capabilities.used_by(problem), *always, *[MANY_ROWS] * (len(problem.y) > 4)]
        )
        if (keys := tuple(probe.keys[0] for probe in probes)) not in self._found:
            try:
                self._found[keys] = discover(self._connection, probes)
            except NotCart as error:
                self._found[keys] = error
        return self._found[keys]

    def about(self, kind: FindingKind, judgement: Judgement) -> tuple[dict[str, Any], str | None]:
        """The fewest keys under which the case has no such finding, and a sentence on them."""
        if kind.status != "wrong" or kind.known or judgement.answer is None:
            return {}, None
        if isinstance(found := self._discovery(judgement.problem), NotCart):
            return {}, str(found)
        declared = asdict(self._connection.capabilities.dialect)
        keys = {k: value for k, value in asdict(found.dialect).items() if value != declared[k]}
        if not keys or not self._explain(keys, kind, judgement):
            return {}, None
        for key in reversed(list(keys)):
            others = {name: value for name, value in keys.items() if name != key}
            keys = others if self._explain(others, kind, judgement) else keys
        if not keys:
            return {}, None  # The finding comes from a further request, which was not repeated.
        evidence = " ".join(dict.fromkeys(found.evidence.get(key, "") for key in keys)).strip()
        said = f"The dialect {json.dumps(keys)} would explain this. {evidence}".strip()
        return keys, f"{said} If that is on purpose, declare it; --discover finds every key."

    def _explain(self, keys: dict[str, Any], kind: FindingKind, judgement: Judgement) -> bool:
        """Whether declaring `keys` removes this kind of finding, and brings no new failure."""
        again = judgement.under(replace(judgement.capabilities.dialect, **keys))
        failures = {each for each in again.findings(minor=False) if each.is_failure}
        return kind not in failures and failures <= judgement.findings(minor=False).keys()
