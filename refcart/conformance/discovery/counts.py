"""Probes for the dialect keys that are a count: of bins, of depth, and of surrogates."""

from itertools import groupby

from refcart.conformance.bisection import first_true
from refcart.conformance.discovery.choices import GROWTH
from refcart.conformance.discovery.prober import REGRESSION, Prober, table
from refcart.conformance.generators.case_data import CaseData
from refcart.conformance.generators.queries import Query

_MOST_VALUES, _FEWEST_BINS = 300, 4
_LONGEST_CHAIN, _LEAST_CAP = 66, 3
"""A program that gets no deeper than two levels is not taken to have a cap on purpose."""
_COPIES = 9


def _chain(rows: int) -> CaseData:
    """Each split of alternating targets takes off one row."""
    return table([*range(rows)], [row % 2 for row in range(rows)])


def max_bins(prober: Prober) -> None:
    """If it misses even a lone step between two values, find how many values it tells apart."""
    is_regression = REGRESSION in prober.criteria

    def missed_cuts(rows: int) -> list[int]:
        ends = prober.ends(table([*range(rows)], [*range(rows)]) if is_regression else _chain(rows))
        return [row for row in range(1, rows) if ends[row - 1] == ends[row]]

    def misses_step(step: int) -> bool:
        """Only among many values: a limit on size or gain would miss it between two as well."""
        y = [int(row >= step) for row in range(rows)]
        ends = prober.ends(table([*range(rows)], y))
        return ends[step - 1] == ends[step] and prober.splits(table(y, y))

    rows = min(_MOST_VALUES, *map(prober.offers.most, ("rows", "values")))
    # A long chain is slow to grow, so for classes a few steps are tried blindly.
    steps = missed_cuts(rows)[:1] if is_regression else [1, *range(rows // 2, rows)[:7]]
    if rows <= _FEWEST_BINS or not any(map(misses_step, steps)):
        return
    if _FEWEST_BINS <= (bins := first_true(missed_cuts, 1, rows) - 1) < rows - 1:
        said = f"It tells {bins} values of a column apart, and not {bins + 1}."
        prober.declare({"max_bins": bins}, said)


def depth_cap(prober: Prober) -> None:
    """The same cap must explain a long chain and a short one, which a limit on size would not."""
    most = prober.offers.most
    rows = min(_LONGEST_CHAIN, most("rows"), most("depth") + 1, prober.dialect.max_bins or 1 << 30)
    runs = len(list(groupby(prober.ends(_chain(rows)))))
    if runs == rows:
        return
    # The leaf at the cap may predict what its neighbours do.
    for cap in range(max(runs - 1, _LEAST_CAP), min(runs + 2, rows - 1)):
        chains = [_chain(size) for size in {cap + 1, min(cap + 4, rows), rows}]
        if not any(prober.is_wrong(each, GROWTH, {"depth_cap": cap}) for each in chains):
            said = f"A tree that should be {rows - 1} deep ends at depth {cap}."
            prober.declare({"depth_cap": cap}, said)
            return


def surrogates(prober: Prober) -> None:
    """`max_surrogates` and `min_samples_surrogate`, from columns that are copies of each other."""
    if (settings := prober.with_surrogates) is None:
        return

    def in_use(minority: int, copies: int) -> int:
        """How many of the columns can each place a row on the smaller side alone."""
        x = [0] * 8 + [1] * minority
        alone = [[1.0 if j == k else None for j in range(copies)] for k in range(copies)]
        queries: list[Query] = [[1.0] * copies, *alone]
        own, *others = prober.ends(table([x] * copies, x, **settings), queries)
        return others.count(own)

    if (most := in_use(7, _COPIES) - 1) < _COPIES - 1:
        prober.declare(
            {"max_surrogates": max(most, 0)},
            f"Of {_COPIES - 1} perfect surrogates, it uses {most}.",
        )
    if most > 0 and (least := next((n for n in range(1, 7) if in_use(n, 2) == 2), 7)) > 1:
        said = f"It uses a perfect surrogate only if that sends {least} rows each way."
        prober.declare({"min_samples_surrogate": least}, said)
