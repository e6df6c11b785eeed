"""The table of rpart's `printcp`, and the complexities in its summary [listing.cp-table].

The audit's judge of a path needs the rows. These checks need only the risks of the nodes, which may
be rounded, so they work in intervals. `sizes[s]` is the least risk of a subtree with s splits.
"""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache

from refcart.auditing.bounds.intervals import Interval
from refcart.exact import Exact, SquareRoot
from refcart.libraries.rpart.pruning_defects import complexities
from refcart.worked.listings.model import CpRow, Listed
from refcart.worked.listings.printed_numbers import derived
from refcart.worked.printed import Printed
from refcart.worked.results import Result, Slip, about, compared, statement, uncheckable
from refcart.worked.risk_tree import RiskTree, least_risks

_KNOWN = Slip(
    "known_defect",
    "It is what rpart prints: its CP is not always the weakest link's (rpart-low-cp).",
)
_LOSSES = "The tree's losses"
_FOLDS = "It depends on the folds. If rpart was given them as xval, give fold_column and the data."


def cp_results(
    listed: Listed, tree: RiskTree | None, n: int | None, counts_rows: bool
) -> Iterator[Result]:
    """`n` is the number of rows, if known. `counts_rows` says that a loss is a count of rows."""
    if not listed.cp_table and not listed.root_error:
        return
    sizes = _sizes(tree) if tree else []
    root_loss = sizes[0].times(tree.weight) if sizes and tree and tree.weight else None
    errors, rows = [each.value for each in listed.root_error[:2]] or (None, n)
    if listed.root_error:
        yield from _root_error(listed.root_error, root_loss, n)
    if root_loss and n:
        errors = root_loss.low
    for number, row in enumerate(listed.cp_table, 1):
        following = listed.cp_table[number : number + 1]
        own = {
            "CP": _cp(row, following[0], sizes) if following else _last_cp(listed, row),
            "nsplit": _nsplit(listed, number, sizes),
            "rel error": _error(row, sizes),
            "xerror": _needs_folds(row.xerror),
            "xstd": _needs_folds(row.xstd),
        }
        if counts_rows and errors and rows and (xstd := _xstd(row, errors, rows)):
            own["xstd"] = xstd
        for what, result in own.items():
            if result is None:
                continue
            is_pruning = sizes and what[0] != "x" and result.status == "wrong"
            if tree and is_pruning and _is_rparts_own(listed, row, tree):
                result = replace(result, slips=(_KNOWN,))
            yield about(f"row {number}, {what}", result)
    if tree and sizes:
        yield from _complexities(listed, tree)


def _sizes(tree: RiskTree) -> list[Interval]:
    """Empty if the root's risk may be 0, since nothing is then relative to it."""
    if any(tree.errors):
        pairs = list(zip(tree.risks, tree.errors, strict=True))
        low, high = (least_risks(tree.shape, [x + s * e for x, e in pairs]) for s in (-1, 1))
        sizes = list(map(Interval, low, high))
    else:
        sizes = list(map(Interval.around, least_risks(tree.shape, tree.risks)))
    return sizes if sizes[0].low > 0 else []


def _relative(tree: RiskTree, risk: Exact) -> Interval:
    """A sum or difference of the tree's risks, over the root's."""
    root = Interval.around(tree.risks[0], max(tree.errors[:1], default=0))
    return Interval.around(risk, sum(tree.errors)).over(root)


def _rpart_complexities(listed: Listed, tree: RiskTree) -> dict[int, Exact]:
    """The α that rpart gives each split, by our model of its defect rpart-low-cp."""
    least = tree.risks[0] * (listed.cp_table[-1].cp.value if listed.cp_table else Fraction(0))
    return complexities(tree.shape, tree.risks, least, operator.gt, stops_early=False)


def _needs_folds(printed: Printed | None) -> Result | None:
    return replace(uncheckable(_FOLDS), printed=printed.text) if printed else None


def _last_cp(listed: Listed, row: CpRow) -> Result:
    """The last CP is the cp at which growth ended, or at which the tree was pruned."""
    if listed.cp is not None and row.cp.fit(listed.cp):
        return compared(row.cp, listed.cp)
    if len(listed.cp_table) > 1 and row.cp.interval.low > listed.cp_table[-2].cp.interval.high:
        return replace(statement(False, "less than the CP above it"), printed=row.cp.text)
    reason = "It is not the cp of the call. If the tree was pruned, it is the cp given to prune."
    return replace(uncheckable(reason), printed=row.cp.text)


def _nsplit(listed: Listed, number: int, sizes: Sequence[Interval]) -> Result | None:
    """The first row must have no splits, and a summary's last row those of the printed tree."""
    row = listed.cp_table[number - 1]
    if number == 1:
        return compared(row.splits, Fraction(0))
    if number == len(listed.cp_table) and _is_printed_tree(listed, row, sizes):
        return compared(row.splits, Fraction(len(listed.nodes) // 2))
    # A size is right if it has the row's error, and that has its own result.
    error = _error(row, sizes)
    return compared(row.splits, row.splits.value) if error and error.holds else None


def _is_printed_tree(listed: Listed, last: CpRow, sizes: Sequence[Interval]) -> bool:
    """Whether the last row is about the printed tree, which may instead have been pruned."""
    if any(node.complexity for node in listed.nodes) and listed.is_whole:
        return True
    has_row = len(sizes) - 1 in map(_splits, listed.cp_table)
    return bool(sizes) and not has_row and sizes[-1].over(sizes[0]).meets(last.error.interval)


def _splits(row: CpRow) -> int:
    return int(row.splits.value)


def _complexities(listed: Listed, tree: RiskTree) -> Iterator[Result]:
    """Each must be the α at which its split is pruned, over the root's risk."""
    own = cache(lambda: _rpart_complexities(listed, tree))
    for t, node in enumerate(listed.nodes):
        if not (printed := node.complexity) or not node.children:
            continue
        alpha = tree.path[tree.path.last_step_split(t) + 1].alpha
        result = derived(printed, _relative(tree, alpha), _LOSSES)
        if not result.holds and t in own() and _relative(tree, own()[t]).meets(printed.interval):
            result = replace(result, slips=(_KNOWN,))
        yield node.about("complexity", result)


def _root_error(
    printed: Sequence[Printed], known: Interval | None, n: int | None
) -> Iterator[Result]:
    """The line `Root node error: 17/81 = 0.20988`, against the root's `known` loss and rows."""
    loss, rows, ratio = printed
    if known:
        yield about("root node error", derived(loss, known, _LOSSES))
    if n is not None:
        yield about("root node rows", compared(rows, Fraction(n)))
    span = known if known and loss.fit(known.middle) else loss.interval
    yield about(
        "root node error per row", derived(ratio, span.times(1 / rows.value), "Its loss and rows")
    )


def _error(row: CpRow, sizes: Sequence[Interval]) -> Result | None:
    if not _splits(row):
        return compared(row.error, Fraction(1))
    if _splits(row) >= len(sizes):
        return None
    return derived(row.error, sizes[_splits(row)].over(sizes[0]), _LOSSES)


def _cp(row: CpRow, following: CpRow, sizes: Sequence[Interval]) -> Result:
    """A CP is the least α at which no larger subtree is better, over the root's risk."""

    def slope(first: Interval, second: Interval, splits: int) -> Interval:
        return first.minus(second).times(Fraction(1, splits))

    if _splits(following) < len(sizes):
        larger = enumerate(sizes[_splits(row) + 1 :], 1)
        slopes = [slope(sizes[_splits(row)], size, more) for more, size in larger]
        span = Interval(*map(max, zip(*slopes, strict=True))).over(sizes[0])
        return derived(row.cp, span, _LOSSES)
    own = row.error.interval if _splits(row) else Interval.around(1)
    span = slope(own, following.error.interval, _splits(following) - _splits(row))
    advice = "rpart itself can print this (rpart-low-cp)."
    return derived(row.cp, span, "The rel errors of this row and the next", advice)


def _is_rparts_own(listed: Listed, row: CpRow, tree: RiskTree) -> bool:
    """Whether the model of rpart's pruning reproduces this row."""
    shape, risks, kept = tree.shape, tree.risks, _rpart_complexities(listed, tree)
    inner = sorted(kept, key=kept.__getitem__, reverse=True)
    if _splits(row) > len(inner):
        return False
    gains = (risks[t] - sum(risks[c] for c in shape[t] or ()) for t in inner[: _splits(row)])
    expected = [(row.error, risks[0] - sum(gains))]
    expected += [(row.cp, kept[t]) for t in inner[_splits(row) : _splits(row) + 1]]
    return all(_relative(tree, risk).meets(printed.interval) for printed, risk in expected)


def _xstd(row: CpRow, root_errors: Fraction, n: Fraction | int) -> Result | None:
    """Under 0-1 loss, xstd follows from xerror, which is a count of errors over the root's."""
    if not (row.xerror and row.xstd and 0 < row.xerror.unit * root_errors < 1):
        return None
    errors = round(row.xerror.value * root_errors)
    if not 0 <= errors <= n or not row.xerror.fit(errors / root_errors):
        note = f"xerror, {row.xerror.text}, is no whole number of rows over {root_errors}."
        return Result(status="wrong", printed=row.xstd.text, notes=(note,))
    return compared(row.xstd, SquareRoot(errors * (1 - Fraction(errors) / n) / root_errors**2))
