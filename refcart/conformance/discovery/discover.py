"""Running the probes in order: to find a dialect, or the keys that would explain a failure."""

import json
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from refcart.cart.criteria import CRITERIA
from refcart.cart.settings import task_of
from refcart.conformance.discovery import choices, counts, epsilons, precisions
from refcart.conformance.discovery.prober import UNREADABLE, Prober, table
from refcart.conformance.protocol.connection import Connection
from refcart.conformance.protocol.messages import INPUTS, AdapterError
from refcart.conformance.results.verification import FindingKind
from refcart.conformance.running.judgement import Judgement
from refcart.formats.documents import Dialect, Problem
from refcart.formats.reading import MULTIWAY

MANY_ROWS = "more than four rows"


class Probe(NamedTuple):
    keys: Sequence[str]
    run: Callable[[Prober], None]
    needs: Sequence[str] = ()
    """It is run only if one of these is offered or used. They are named as in a report."""
    is_choice: bool = False


def _choice(choice: choices.ChoicePoint, *needs: str) -> Probe:
    return Probe(choice.keys, choice.probe, needs, is_choice=True)


_MISSING, _LEVELS = INPUTS["missing"], INPUTS["categorical"]
_NUMBERS = [name for name in CRITERIA if task_of(name) == "regression"]
_WEIGHTS = ("weights", "class_weight")

# Each probe is audited under the keys that the earlier ones found, so the order matters.
PROBES = [
    Probe(["input"], precisions.columns),
    Probe(["target"], precisions.targets, _NUMBERS),
    Probe(["centred_targets"], precisions.centred_targets, _NUMBERS),
    _choice(choices.THRESHOLD),
    Probe(["arithmetic", "sums", "output"], precisions.arithmetic),
    _choice(choices.PURE_NODES),
    _choice(choices.ZERO_GAIN),
    _choice(choices.PRUNING),
    _choice(choices.MISSING, _MISSING),
    _choice(choices.UNSEEN),
    _choice(choices.TIED_MAJORITY, _MISSING),
    Probe(["max_surrogates", "min_samples_surrogate"], counts.surrogates, [_MISSING]),
    _choice(choices.LEAF_SIZE, "min_samples_leaf"),
    _choice(choices.SIZES, *_WEIGHTS),
    _choice(choices.ZERO_WEIGHT, *_WEIGHTS),
    _choice(choices.CATEGORICAL, _LEVELS),
    _choice(choices.SORTED_LEVELS, _LEVELS),
    _choice(choices.ABANDONED_COLUMNS),
    _choice(choices.CP_STOP, "cp", "ccp_alpha"),
    _choice(choices.IMPORTANCE, "importances"),
    Probe(["max_bins"], counts.max_bins, [MANY_ROWS]),
    Probe(["depth_cap"], counts.depth_cap, [MANY_ROWS]),
    Probe(["min_gap_ulps"], precisions.float_steps),
    Probe(["min_gap"], epsilons.min_gap),
    Probe(["purity_epsilon", "gain_floor", "decrease_floor"], epsilons.floors),
    Probe(["decrease_floor"], epsilons.floor_without_weights),
    Probe(["relative_gain_floor"], epsilons.relative_gain_floor),
    Probe(["decrease_epsilon"], epsilons.decrease_epsilon, ["min_impurity_decrease"]),
    Probe(["poisson_epsilon"], epsilons.poisson_epsilon, ["poisson"]),
    Probe(["surrogate_floor"], epsilons.surrogate_floor, [_MISSING]),
    Probe(["inherited_sums"], precisions.inherited_sums, _NUMBERS),
]


class NotCart(AdapterError):
    """The implementation grows trees that no dialect of CART describes."""


class Discovery(NamedTuple):
    dialect: Dialect
    evidence: dict[str, str]
    """For each key of the dialect that is not the default, and each that no value fits."""
    unprobed: list[str]
    """The keys that could matter, but that the probes could not decide."""

    @property
    def keys(self) -> dict[str, Any]:
        return msgspec.to_builtins(self.dialect)  # type: ignore[no-any-return]


def probes_for(words: Collection[str]) -> list[Probe]:
    return [each for each in PROBES if not each.needs or not set(words).isdisjoint(each.needs)]


def discover(connection: Connection, probes: Sequence[Probe] | None = None) -> Discovery:
    """Find the dialect [protocol.discover]. The connection keeps the one that it had."""
    before = connection.capabilities
    probes = probes or probes_for([*before.offered, MANY_ROWS])
    declared, asked = msgspec.to_builtins(before.dialect), {k for p in probes for k in p.keys}
    try:
        prober = Prober(connection, {key: declared[key] for key in declared.keys() - asked})
        _refuse_multiway(prober)
        probed = _run_probes(prober, probes)
    finally:
        connection.use(before.handshake.dialect)
    unprobed = [key for key in Dialect.__struct_fields__ if key in asked - probed]
    kept = {key: value for key, value in declared.items() if key not in probed}
    evidence = prober.evidence | dict.fromkeys(kept, "It was declared, and could not be probed.")
    return Discovery(Dialect(**prober.found | kept), evidence, unprobed)


def _run_probes(prober: Prober, probes: Sequence[Probe]) -> set[str]:
    """Run them, and return the keys about which they could tell something."""
    probed: set[str] = set()
    for probe in probes:
        with suppress(*UNREADABLE):
            probe.run(prober)
            probed.update(probe.keys)
    # A choice that no value fitted may fit now, under the keys that were found after it.
    for probe in probes:
        is_open = probe.keys[0] in prober.evidence and prober.found.keys().isdisjoint(probe.keys)
        if is_open and probe.is_choice:
            del prober.evidence[probe.keys[0]]
            with suppress(*UNREADABLE):
                probe.run(prober)
    return probed | prober.evidence.keys()


def _refuse_multiway(prober: Prober) -> None:
    """[document.multiway] Detect it from predictions. A shown tree is checked as it is read."""
    for x in () if prober.offers.shows_tree else ([*range(6)], "abcdef"):
        with suppress(*UNREADABLE):
            stump = table(x, [*range(6)], max_depth=1)
            if len(set(prober.ends(stump))) == 6:
                raise NotCart(f"With max_depth = 1 it tells six values apart. {MULTIWAY}")


class Hints:
    """Names a key only if its own probe finds it, so that no bug passes for one [protocol.hint]."""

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
