"""The table of rpart's `printcp` [listing.cp-table]."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from refcart.auditing.bounds.intervals import Interval
from refcart.cart.pruning.path import Path, Shape
from refcart.exact import Exact, SquareRoot
from refcart.libraries.rpart.pruning_defects import complexities
from refcart.worked.listings.model import CpRow, Listed, RootError, derived
from refcart.worked.printed import Printed
from refcart.worked.results import Result, Slip, compared, statement, uncheckable
from refcart.worked.risk_tree import least_risks

_KNOWN = Slip(
    "known_defect",
    "It is what rpart prints: its CP is not always the weakest link's (rpart-low-cp).",
)
_FOLDS = "It depends on the folds. If rpart was given them as xval, give fold_column and the data."


class Losses(NamedTuple):
    """Each node's loss as a leaf: its R(t) times `weight`, the root's, as rpart prints it."""

    shape: Shape
    losses: Sequence[Exact]
    weight: Fraction
    is_exact: bool = True
    errors: Sequence[Fraction] = ()
    """How far each may be from the truth, if they are the printed ones."""

    def relative(self, loss: Exact) -> Interval:
        """A sum or difference of its losses, over the root's."""
        root = Interval.around(self.losses[0], max(self.errors[:1], default=0))
        return Interval.around(loss, sum(self.errors, Fraction(0))).over(root)

    def by_size(self) -> list[Interval]:
        """The least loss of a subtree with each number of splits."""
        if not any(self.errors):
            return [Interval.around(loss) for loss in least_risks(self.shape, self.losses)]
        pairs = list(zip(self.losses, self.errors, strict=True))
        low, high = (least_risks(self.shape, [x + s * e for x, e in pairs]) for s in (-1, 1))
        return [Interval(*ends) for ends in zip(low, high, strict=True)]


def cp_results(
    listed: Listed, tree: Losses | None, n: int | None, counts_rows: bool
) -> list[Result]:
    """`counts_rows` says that the loss is a count of rows."""
    sizes = tree.by_size() if tree else []
    if sizes and sizes[0].low <= 0:
        sizes = []
    results = list(_root(listed.root_error, sizes, n)) if listed.root_error else []
    errors = listed.root_error and listed.root_error.loss.value
    if counts_rows and sizes and n:
        errors = sizes[0].low
    rows = listed.root_error.n.value if listed.root_error else n
    for number, row in enumerate(listed.table, 1):
        following = listed.table[number : number + 1]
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
            if tree and is_pruning and _is_rparts_own(row, tree, listed.table[-1].cp.value):
                result = replace(result, slips=(_KNOWN,))
            results.append(replace(result, subject=f"row {number}, {what}"))
    if tree and sizes:
        results += _complexities(listed, tree)
    return results


def _needs_folds(printed: Printed | None) -> Result | None:
    return replace(uncheckable(_FOLDS), printed=printed.text) if printed else None


def _last_cp(listed: Listed, row: CpRow) -> Result:
    """It is the cp at which growth ended, or at which the tree was pruned."""
    if listed.cp is not None and row.cp.fit(listed.cp):
        return compared(row.cp, listed.cp)
    if len(listed.table) > 1 and row.cp.interval.low > listed.table[-2].cp.interval.high:
        return replace(statement(False, "less than the CP above it"), printed=row.cp.text)
    reason = "It is not the cp of the call. If the tree was pruned, it is the cp given to prune."
    return replace(uncheckable(reason), printed=row.cp.text)


def _nsplit(listed: Listed, number: int, sizes: Sequence[Interval]) -> Result | None:
    """The table starts at the root, and a summary's ends at its tree."""
    row = listed.table[number - 1]
    if number == 1:
        return compared(row.splits, Fraction(0))
    if number == len(listed.table) and _is_printed_tree(listed, row, sizes):
        return compared(row.splits, Fraction(len(listed.nodes) // 2))
    # A size is right if it has the row's error, and that has its own result.
    error = _error(row, sizes)
    return compared(row.splits, row.splits.value) if error and error.holds else None


def _is_printed_tree(listed: Listed, last: CpRow, sizes: Sequence[Interval]) -> bool:
    """Whether the last row is that tree. One that is smaller may have been pruned."""
    if any(node.complexity for node in listed.nodes) and listed.is_whole:
        return True
    has_row = len(sizes) - 1 in map(_splits, listed.table)
    return bool(sizes) and not has_row and sizes[-1].over(sizes[0]).meets(last.error.interval)


def _splits(row: CpRow) -> int:
    return int(row.splits.value)


def _complexities(listed: Listed, tree: Losses) -> Iterator[Result]:
    """The α at which each split of a summary is pruned, over the root's risk."""
    inner = [(t, node) for t, node in enumerate(listed.nodes) if node.complexity and node.children]
    if not inner:
        return
    path, shape, losses = Path(tree.shape, tree.losses), tree.shape, tree.losses
    least = losses[0] * (listed.table[-1].cp.value if listed.table else Fraction(0))
    own = complexities(shape, losses, least, operator.gt, stops_early=False)
    for t, node in inner:
        assert node.complexity
        alpha = path[path.last_step_split(t) + 1].alpha
        result = derived(node.complexity, tree.relative(alpha), "The tree's losses")
        if not result.holds and t in own and tree.relative(own[t]).meets(node.complexity.interval):
            result = replace(result, slips=(_KNOWN,))
        yield node.says("complexity", result)


def _root(root: RootError, sizes: Sequence[Interval], n: int | None) -> Iterator[Result]:
    if sizes:
        yield replace(derived(root.loss, sizes[0], "The tree's losses"), subject="root node error")
    if n is not None:
        yield replace(compared(root.n, Fraction(n)), subject="root node rows")
    loss = sizes[0] if sizes and root.loss.fit(sizes[0].middle) else root.loss.interval
    ratio = derived(root.ratio, loss.times(1 / root.n.value), "Its loss and rows")
    yield replace(ratio, subject="root node error per row")


def _error(row: CpRow, sizes: Sequence[Interval]) -> Result | None:
    if not _splits(row):
        return compared(row.error, Fraction(1))
    if _splits(row) >= len(sizes):
        return None
    return derived(row.error, sizes[_splits(row)].over(sizes[0]), "The tree's losses")


def _cp(row: CpRow, following: CpRow, sizes: Sequence[Interval]) -> Result:
    """The α from which no larger subtree is better, over the root's risk."""

    def slope(first: Interval, second: Interval, splits: int) -> Interval:
        return first.minus(second).times(Fraction(1, splits))

    if _splits(following) < len(sizes):
        larger = enumerate(sizes[_splits(row) + 1 :], 1)
        slopes = [slope(sizes[_splits(row)], size, more) for more, size in larger]
        span = Interval(*map(max, zip(*slopes, strict=True))).over(sizes[0])
        return derived(row.cp, span, "The tree's losses")
    own = row.error.interval if _splits(row) else Interval.around(1)
    span = slope(own, following.error.interval, _splits(following) - _splits(row))
    result = derived(row.cp, span, "The rel errors of this row and the next")
    if result.holds:
        return result
    return replace(result, notes=(*result.notes, "rpart itself can print this (rpart-low-cp)."))


def _is_rparts_own(row: CpRow, tree: Losses, least_cp: Fraction) -> bool:
    """Whether the model of rpart's pruning reproduces this row."""
    shape, losses = tree.shape, tree.losses
    kept = complexities(shape, losses, losses[0] * least_cp, operator.gt, stops_early=False)
    inner = sorted(kept, key=kept.__getitem__, reverse=True)
    if _splits(row) > len(inner):
        return False
    gains = (losses[t] - sum(losses[c] for c in shape[t] or ()) for t in inner[: _splits(row)])
    expected = [(row.error, losses[0] - sum(gains))]
    expected += [(row.cp, kept[t]) for t in inner[_splits(row) : _splits(row) + 1]]
    return all(tree.relative(loss).meets(printed.interval) for printed, loss in expected)


def _xstd(row: CpRow, root_errors: Fraction, n: Fraction | int) -> Result | None:
    """Under 0-1 loss it follows from xerror, which is a whole number of rows over the root's."""
    if not (row.xerror and row.xstd and 0 < row.xerror.unit * root_errors < 1):
        return None
    errors = round(row.xerror.value * root_errors)
    if not 0 <= errors <= n or not row.xerror.fit(errors / root_errors):
        note = f"xerror, {row.xerror.text}, is no whole number of rows over {root_errors}."
        return Result(status="wrong", printed=row.xstd.text, notes=(note,))
    return compared(row.xstd, SquareRoot(errors * (1 - Fraction(errors) / n) / root_errors**2))
