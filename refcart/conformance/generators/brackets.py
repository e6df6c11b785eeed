"""Cases with a limit just above or below one of the exact tree's risks, decreases or alphas.

An implementation that only predicts reports none of those numbers. These limits expose them.
"""

from itertools import pairwise

from refcart.conformance.generators import shapes, tables
from refcart.conformance.generators.case_data import CaseData
from refcart.conformance.generators.random_source import RandomSource
from refcart.conformance.generators.settings import (
    PRUNING_LIMITS,
    fittable,
    with_extras,
    with_limits,
)
from refcart.exact import nearest_double

REAL_LIMITS = ("min_risk", "min_impurity_decrease", *PRUNING_LIMITS)


def bracketed(source: RandomSource) -> CaseData:
    pruning = source.offered(*PRUNING_LIMITS)
    if pruning and source.number % 4 == 0:
        return _under_a_large_branch(source, source.pick(pruning))
    if pruning and source.number % 4 == 1:
        return _between_near_links(source, source.pick(pruning))
    outputs = 2 if source.may("outputs", 30) else 1
    data = tables.plain_table(source, source.between(3, 8), source.between(1, 2), outputs)
    data = with_extras(source, data, missing=0, levels=0, costs=40)
    if source.criterion_class.uses_log_base and source.may("log_base", 80):
        data = data.with_settings(log_base=source.pick(("e", 10)))
    return with_limits(source, data, [source.pick(source.offered(*REAL_LIMITS))], on_point=0)


def _steps(source: RandomSource, data: CaseData, name: str) -> list[tuple[float, int]]:
    """Each breakpoint of the exact pruning path, with the number of leaves that remain."""
    path = data.exact_fit(source.capabilities).path
    return [(nearest_double(s.cp if name == "cp" else s.alpha), s.leaves) for s in path]


def _under_a_large_branch(source: RandomSource, name: str) -> CaseData:
    """Pruning just beside the step that removes the most leaves at once."""
    n = source.between(10, 20)
    data = fittable(shapes.one_column(source, n))
    if source.chance(50):
        # The whole tree of alternating targets is pruned in one step.
        data = source.table([range(n)], [k % 2 + (not source.classes) for k in range(n)])
    steps = pairwise(_steps(source, data, name))
    _, point = max(((more - fewer, at) for (_, more), (at, fewer) in steps), default=(0, 0.0))
    return data.with_settings(**{name: point * (1 + source.tiny_change())})


def _between_near_links(source: RandomSource, name: str) -> CaseData:
    """Pruning between two links that nearly tie, or just past tied ones, which must all go."""
    if source.chance(40):
        data = fittable(shapes.twins(source))
        point = source.pick(_steps(source, data, name))[0]
        return data.with_settings(**{name: point * (1 + abs(source.tiny_change()))})
    data = fittable(shapes.nudged(source, shapes.twins(source)))
    pairs = pairwise(at for at, _ in _steps(source, data, name))
    low, high = min(pairs, key=lambda pair: pair[1] - pair[0], default=(0.0, 0.0))
    return data.with_settings(**{name: (low + high) / 2})
