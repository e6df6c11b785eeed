"""The numbers about a whole tree: its size, its errors and its importances [listing.totals]."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from statistics import mean, quantiles

from refcart.auditing.bounds.intervals import Interval
from refcart.cart.importance import as_shares, surrogate_importance
from refcart.cart.pruning.path import depths
from refcart.cart.tree import Summary
from refcart.exact import Number, enclose, simplify
from refcart.worked.claims import formulas
from refcart.worked.listings.following import Visit
from refcart.worked.listings.model import RESIDUALS, Listed
from refcart.worked.listings.names import column_named
from refcart.worked.listings.printed_numbers import derived, within
from refcart.worked.results import Result, about, compared

_RATIOS = {
    "residual mean deviance": ("residual deviance", "degrees of freedom"),
    "error rate": ("errors", "weight"),
}


def tree_results(
    listed: Listed, of_table: dict[str, int], visits: Sequence[Visit]
) -> Iterator[Result]:
    """`of_table` has the table's counts. `visits` is empty unless every node's rows are known."""
    counts = _of_shape(listed) | of_table
    leaves = dict(listed.tree_numbers).get("leaves")
    if leaves and "rows" in counts and not (listed.nodes or listed.unshown_keys):
        counts["weight"] = counts["rows"]
        counts["degrees of freedom"] = counts["rows"] - int(leaves.value)
    exact = _of_rows(listed, visits) if visits else {}
    for what, printed in listed.tree_numbers:
        if what in counts:
            result = compared(printed, Fraction(counts[what]))
        elif what in exact:
            value, size = exact[what]
            result = within(printed, value, visits[0].at.frame.g * enclose(size)[1])
        elif span := _of_other_numbers(listed, what):
            result = derived(printed, span, "The listing's other numbers")
        else:
            continue
        yield about(f"the tree, {what}", result)
    if visits and listed.importances and listed.is_whole:
        yield from _importances(listed, visits)


def _of_shape(listed: Listed) -> dict[str, int]:
    if not listed.nodes:
        return {}
    size, depth = len(listed.nodes), max(depths(listed.shape).values())
    return {"nodes": listed.size or size, "leaves": (size + 1) // 2, "depth": depth}


def _of_other_numbers(listed: Listed, what: str) -> Interval | None:
    """What the listing's other numbers make this one, if they determine it."""
    if what in _RATIOS:
        top, bottom = (dict(listed.tree_numbers)[name] for name in _RATIOS[what])
        is_count = what == "error rate" and not top.value % 1
        is_rounded = bottom.value % 1 or bottom.unit > 1
        errors = Interval.around(top.value) if is_count else top.interval
        size = bottom.interval if is_rounded else Interval.around(bottom.value)
        return errors.over(size) if size.low > 0 else None
    if not listed.nodes or not (n := listed.nodes[0].n):
        return None
    leaves = [node for node in listed.nodes if not node.children]
    if what == "residual deviance":
        losses = [(leaf.loss or leaf.other_numbers[0][1]).interval for leaf in leaves]
        return Interval(*map(sum, zip(*losses, strict=True)))
    less = {"rows": 0, "weight": 0, "degrees of freedom": len(leaves)}.get(what)
    return None if less is None else Interval.around(n.value - less, n.unit / 2 * bool(n.value % 1))


def _of_rows(listed: Listed, visits: Sequence[Visit]) -> dict[str, tuple[Number, Number]]:
    """The numbers of `summary` in R's tree, each with the size that scales its rounding error."""
    if "residual deviance" not in dict(listed.tree_numbers):
        return {}
    leaves = [visit.at.node for visit in visits if not listed.nodes[visit.index].children]
    sample, weight = visits[0].at.sample, visits[0].at.node.weight
    deviance = simplify(sum(formulas.deviance(sample, leaf.rows).value for leaf in leaves))
    exact = {"residual deviance": deviance, "weight": weight}
    exact["degrees of freedom"] = freedom = weight - len(leaves)
    if freedom > 0:
        exact["residual mean deviance"] = deviance * (1 / freedom)
    if listed.task == "classification":
        exact["errors"] = weight - sum(max(leaf.tally.sums) for leaf in leaves) * sample.weight_unit
        exact["error rate"] = exact["errors"] / weight
    numbers: dict[str, tuple[Number, Number]] = {what: (x, x) for what, x in exact.items()}
    if listed.task == "regression":
        size = Fraction(abs(sample.table.y[0]).max())
        numbers |= {what: (x, size) for what, x in zip(RESIDUALS, _residuals(leaves), strict=True)}
    return numbers


def _residuals(leaves: Sequence[Summary]) -> list[Fraction]:
    """The six numbers of R's `summary`. Its quartiles interpolate between the sorted values."""
    y = leaves[0].sample.table.y[0]
    values = [Fraction(cell) - leaf.value for leaf in leaves for cell in y[leaf.rows].tolist()]
    # Python's `quantiles` needs two values.
    first, median, third = quantiles(values if values[1:] else values * 2, method="inclusive")
    return [min(values), first, median, mean(values), third, max(values)]


def _importances(listed: Listed, visits: Sequence[Visit]) -> Iterator[Result]:
    at = visits[0].at
    inner = [visit for visit in visits if listed.nodes[visit.index].children]
    splits = [(visit.at.node.rows, visit.tree.split(visit.index)) for visit in inner]
    if not all(side.n for visit in inner for side in visit.tree.scored_sides(visit.index)):
        return
    shares = as_shares(surrogate_importance(at.sample, at.case.seen, splits))
    for name, printed in listed.importances:
        low, high = enclose(shares[column_named(name, at.case.table.columns)])
        result = within(printed, 100 * low, 100 * (high - low + at.frame.g))
        # A share of entropies is irrational, so only its digits can be shown.
        yield replace(
            result, subject=f"{name}, importance", exact=100 * low if low == high else None
        )
