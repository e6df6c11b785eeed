"""The properties whose cases are small: families of tables, each aimed at some rules."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from refcart.conformance.generators import brackets, combinations, shapes, tables
from refcart.conformance.generators.case_data import PER_CLASS, CaseData, float_cells, ranks
from refcart.conformance.generators.follow_ups import RELATIONS
from refcart.conformance.generators.random_source import RandomSource
from refcart.conformance.generators.settings import (
    GROWTH_LIMITS,
    LIMITS,
    PRUNING_LIMITS,
    fittable,
    maybe_limited,
    with_choices,
    with_extras,
    with_limits,
)
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.messages import INPUTS
from refcart.formats.documents import Problem

# The odds of the criteria; the others have 1.
_MOST_USED = {"gini": 2, "squared_error": 2}
_MOSTLY_NUMBERS = {"gini": 2, "squared_error": 6}
_SORTED = {"gini": 3, "squared_error": 4}
_UNSORTED = {"gini": 2, "squared_error": 2, "absolute_error": 6, "poisson": 3}
_RATIONAL = {"gini": 8, "misclassification": 3, "squared_error": 8, "absolute_error": 3}


@dataclass(frozen=True)
class Family:
    name: str
    share: int
    """How many of every hundred or so small cases are its own."""
    draw: Callable[[RandomSource], CaseData]
    needs: Sequence[str] = ()
    """It needs one of these to be offered, if there are any."""
    task: str | None = None
    relations: Sequence[str] = ()
    queried: int = 20
    """The percentage of its cases that are asked again, with queries."""
    odds: Mapping[str, int] = field(default_factory=_MOST_USED.copy)
    series: Callable[[Capabilities], int] = lambda capabilities: 0
    """For a family whose share is 0: how many cases it has in each round, all in a row."""

    def criteria(self, capabilities: Capabilities) -> list[str]:
        """The offered criteria that it can use; none if it does not apply."""
        if self.needs and not capabilities.has(*self.needs):
            return []
        return capabilities.criteria_for(self.task)

    def problem(self, random: Random, capabilities: Capabilities, number: int = 0) -> Problem:
        odds = {name: self.odds.get(name, 1) for name in self.criteria(capabilities)}
        source = RandomSource(random.randint, capabilities, next(iter(odds)), number)
        data = self.draw(source.under(source.weighted(odds)))
        # Queries take a second fit, so most cases go without.
        return replace(data, queries=None if source.chance(self.queried) else []).problem()


def _rows(source: RandomSource) -> int:
    return source.between(*source.weighted({(4, 8): 4, (7, 12): 5, (13, 24): 2}))


def _small(source: RandomSource) -> CaseData:
    n = source.between(1, 3) if source.chance(10) else source.between(4, 12)
    return with_extras(source, tables.plain_table(source, n))


def _wide(source: RandomSource) -> CaseData:
    width = source.weighted({4: 4, 5: 4, 6: 3, 8: 2, 11: 2, 17: 1, 35: 1})
    data = tables.plain_table(source, source.between(3, 12 if width < 17 else 6), width)
    return maybe_limited(source, with_extras(source, data), 20)


def _large(source: RandomSource) -> CaseData:
    n = source.between(*source.weighted({(20, 40): 6, (41, 70): 3, (71, 130): 1}))
    data = tables.plain_table(source, n, source.between(1, 2) if n > 70 else 0)
    return maybe_limited(source, with_extras(source, data), 40)


def _long(source: RandomSource) -> CaseData:
    n = source.between(*source.weighted({(33, 70): 5, (71, 140): 3, (257, 320): 2}))
    data = shapes.crowded(source) if source.chance(45) else shapes.long_table(source, n)
    return with_extras(source, data, weights=20, missing=0, levels=0)


def _deep(source: RandomSource) -> CaseData:
    links = source.between(*source.weighted({(5, 8): 14, (9, 12): 3, (13, 26): 2, (27, 40): 1}))
    data = shapes.chain(source, links, source.between(3, max(4, 12 - links)))
    return maybe_limited(source, with_extras(source, data, weights=0, missing=5, levels=0), 30)


def _ties(source: RandomSource) -> CaseData:
    data = source.pick((shapes.twins, shapes.symmetric, shapes.crossed, shapes.crossed))(source)
    return maybe_limited(source, with_extras(source, data, weights=0, missing=5), 50)


def _near_ties(source: RandomSource) -> CaseData:
    shape = source.weighted({shapes.symmetric: 6, shapes.twins: 3, shapes.crossed: 1})
    data = with_extras(source, shapes.nudged(source, shape(source)), weights=0, missing=0, costs=0)
    percent = 70 if shape is shapes.twins else 0
    return maybe_limited(source, data, percent, ("max_leaf_nodes", *PRUNING_LIMITS))


def _tight_ties(source: RandomSource) -> CaseData:
    """Near ties just inside and just outside the rounding bound, on the smallest tables."""
    change = source.pick((1, -1)) * 2.0 ** -(38 + source.number % 10)
    return fittable(shapes.nudged(source, shapes.symmetric(source, 1), change))


def _boundaries(source: RandomSource) -> CaseData:
    data = fittable(shapes.halving(source))
    if source.may("zero_gain", 30):
        data = data.with_settings(zero_gain=source.pick(("split", "stop")))
    real = ("min_risk", "min_impurity_decrease", "min_weight_fraction_leaf", *PRUNING_LIMITS)
    return maybe_limited(source, data, 70, real, on_point=95)


def _limits(source: RandomSource) -> CaseData:
    data = with_extras(source, tables.plain_table(source, _rows(source)), weights=45)
    return maybe_limited(source, data, 100, LIMITS if source.chance(30) else GROWTH_LIMITS)


def _combined(source: RandomSource) -> CaseData:
    data = tables.plain_table(source, source.between(8, 16), source.between(2, 3))
    data = with_extras(source, data)
    limits = source.shuffled(source.offered(*LIMITS))
    return with_limits(source, data, limits[: source.between(2, 4)])


def _best_first(source: RandomSource) -> CaseData:
    data = shapes.one_column(source, source.between(8, 16))
    if source.chance(50):
        data = shapes.two_branches(source)
    data = with_extras(source, data, weights=40, missing=5, levels=0)
    others = [name for name in GROWTH_LIMITS[:-1] if source.may(name, 6)]
    return with_limits(source, data, source.shuffled([*others, "max_leaf_nodes"]))


def _pruning(source: RandomSource) -> CaseData:
    n = _rows(source)
    data = shapes.one_column(source, n) if source.chance(60) else tables.plain_table(source, n)
    data = maybe_limited(source, with_extras(source, data, weights=25), 25, GROWTH_LIMITS)
    return maybe_limited(source, data, 70, PRUNING_LIMITS)


def _noise(source: RandomSource) -> CaseData:
    data = shapes.one_column(source, source.between(12, 28))
    return with_extras(source, data, weights=10, levels=0)


def _hard_numbers(source: RandomSource) -> CaseData:
    data = tables.plain_table(source, source.between(2, 9), source.between(1, 2))
    data = with_choices(source, fittable(tables.with_hard_numbers(source, data)))
    return maybe_limited(source, data, 25)


def _levels(source: RandomSource) -> CaseData:
    if source.capabilities.has("categorical") and source.may("min_samples_leaf", 20):
        return with_extras(source, shapes.flanked(source), levels=0, weights=15, missing=0)
    is_grouped = source.chance(60)
    data = shapes.grouped(source) if is_grouped else tables.plain_table(source, _rows(source), 2)
    return _with_leaf_limit(source, with_extras(source, data, levels=90))


def _subsets(source: RandomSource) -> CaseData:
    return fittable(shapes.unsortable(source))


def _with_leaf_limit(source: RandomSource, data: CaseData) -> CaseData:
    """Mostly a limit on a leaf's size, since that changes which splits are candidates."""
    if source.chance(40):
        return maybe_limited(source, data, 100, ("min_samples_leaf", "min_weight_fraction_leaf"))
    return maybe_limited(source, data, 25)


def _missing(source: RandomSource) -> CaseData:
    if source.chance(6):
        data = fittable(shapes.copies(source))
        return data.with_settings(**source.capabilities.surrogate_setting)
    n = _rows(source)
    data = shapes.correlated(source, n) if source.chance(50) else tables.plain_table(source, n)
    data = with_extras(source, data, missing=100, levels=55 * source.chance(50))
    return _with_leaf_limit(source, data)


def _costs(source: RandomSource) -> CaseData:
    data = tables.plain_table(source, _rows(source))
    return maybe_limited(source, with_extras(source, data, costs=65, folds=30), 35)


def _outputs(source: RandomSource) -> CaseData:
    data = tables.plain_table(source, source.between(3, 12), outputs=source.between(2, 3))
    return maybe_limited(source, with_extras(source, data), 35)


def _selection(source: RandomSource) -> CaseData:
    n = source.between(4, 16)
    data = shapes.noisy_steps(source, n) if source.chance(65) else tables.plain_table(source, n)
    data = with_extras(source, data, weights=50, folds=100, costs=35, missing=5)
    return maybe_limited(
        source, data, 60, GROWTH_LIMITS[:3] if source.chance(50) else GROWTH_LIMITS
    )


def _fold_trees(source: RandomSource) -> CaseData:
    """Cross-validation with settings that each fold's tree must inherit, or must not."""
    n = source.between(6, 12)
    if source.may("missing", 35):
        data = shapes.correlated(source, n)
        data = replace(data, features=data.features[:2])
        return with_extras(source, data, weights=0, folds=100, costs=0, missing=100, levels=0)
    two_outputs = source.may("outputs", 25)
    data = tables.plain_table(source, n, 1, 2) if two_outputs else shapes.noisy_steps(source, n)
    data = with_extras(source, data, weights=20, folds=100, costs=0, missing=0, levels=0)
    return maybe_limited(source, data, 85, ("max_leaf_nodes", *PRUNING_LIMITS))


def _relations(source: RandomSource) -> CaseData:
    data = tables.plain_table(source, source.between(4, 10))
    if not data.has_classes:
        data = data.with_target(0, float_cells(ranks(data.targets[0])))
    if source.may("weights", 50):
        data = replace(data, weights=tables.whole_weights(source, data.n_rows))
    names = [name for name in ("max_depth", "min_samples_leaf") if source.may(name, 15)]
    return with_limits(source, fittable(data), names)


FAMILIES = (
    Family("small", 7, _small),
    Family("limits", 12, _limits, GROWTH_LIMITS),
    Family("hard-numbers", 13, _hard_numbers, queried=40, odds=_MOSTLY_NUMBERS),
    Family("boundaries", 8, _boundaries, odds=_RATIONAL),
    Family("deep", 6, _deep, queried=40),
    Family("near-ties", 8, _near_ties, odds=_MOSTLY_NUMBERS),
    Family("pruning", 7, _pruning, ("path", *PRUNING_LIMITS)),
    Family("combined", 6, _combined, LIMITS),
    Family("best-first", 3, _best_first, ("max_leaf_nodes",)),
    Family("wide", 3, _wide),
    Family("large", 3, _large),
    Family("ties", 3, _ties),
    Family("missing", 8, _missing, ("missing",), queried=50),
    Family("levels", 7, _levels, ("categorical", "ordered"), queried=50, odds=_SORTED),
    Family("subsets", 4, _subsets, ("categorical",), queried=0, odds=_UNSORTED),
    Family("costs", 3, _costs, PER_CLASS, "classification"),
    Family("selection", 10, _selection, ("selection",)),
    Family("fold-trees", 4, _fold_trees, ("selection",), queried=0),
    Family("outputs", 2, _outputs, ("outputs",)),
    Family("long", 2, _long),
    Family("relations", 1, _relations, relations=tuple(RELATIONS)),
    Family("noise", 0, _noise, queried=0, series=lambda _: 40),
    Family("tight-ties", 0, _tight_ties, queried=0, odds=_MOSTLY_NUMBERS, series=lambda _: 40),
    Family(
        "se-boundary",
        0,
        shapes.on_the_se_boundary,
        ("selection",),
        "classification",
        queried=0,
        series=lambda _: 4,
    ),
    Family(
        "brackets",
        0,
        brackets.bracketed,
        brackets.REAL_LIMITS,
        odds={},
        series=lambda offered: 0 if offered.shows_tree else 200,
    ),
    Family(
        "triples",
        0,
        combinations.combined,
        (*LIMITS, *INPUTS),
        queried=0,
        odds=_RATIONAL,
        series=lambda offered: len(combinations.covering(combinations.offered_words(offered))),
    ),
)
