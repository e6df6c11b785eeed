"""The working of a split with one child for each level, as in ID3 and C4.5 [claim.best-split]."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from refcart.cart.engines import FAST
from refcart.cart.sample import Sample
from refcart.cart.splits import Split
from refcart.cart.tree import Tree
from refcart.data.table import Rows
from refcart.errors import InputError
from refcart.exact import Exact, Number
from refcart.worked.claims.conditions import Question, read_question
from refcart.worked.claims.formulas import Division
from refcart.worked.working.measures import Measure, measure
from refcart.worked.working.scope import Scope


@dataclass(frozen=True)
class MultiwayTrial:
    column: int
    split: Split | None
    """The best threshold of a numeric column, which has two children."""
    n_children: int
    levels: tuple[int, ...]
    """The level of each child that is listed."""
    children: tuple[Measure, ...]
    """None are listed if they are very many."""
    present: Measure | None
    """The rows that have the column, if they are not the whole node."""
    split_impurity: Exact
    decrease: Exact
    risk_decrease: Exact
    optimal: bool
    """Whether no other column has a greater `risk_decrease`."""
    split_information: Exact | None
    """Given under entropy, as is `gain_ratio`."""
    gain_ratio: Number | None
    standard_deviation_reduction: Number | None
    """Given under squared error."""


@dataclass(frozen=True)
class Multiway:
    node: int
    where: tuple[str, ...]
    """Conditions that pick some of the node's rows."""
    measure: Measure
    candidates: tuple[MultiwayTrial, ...]


def multiway_of(tree: Tree, scope: Scope) -> Multiway:
    sample = tree.root.measured.sample
    if not sample.criterion_class.merit_is_decrease:
        raise InputError(f"{sample.criterion_class.name} is defined for two children only.")
    if len(sample.table.targets) > 1:
        raise InputError("A multiway split is worked for one target.")
    if len(scope.nodes) > 1:
        raise InputError("A multiway split is worked at one node.")
    node = scope.nodes[0] if scope.nodes else 0
    rows = _rows_where(sample, tree.nodes[node].measured.rows, scope.where)
    columns = scope.columns or range(len(sample.table.columns))
    found = [trial for j in columns if (trial := _trial(sample, rows, j, scope))]
    most = max((trial.risk_decrease for trial in found), default=None)
    trials = tuple(replace(trial, optimal=trial.risk_decrease == most) for trial in found)
    return Multiway(node, scope.where, measure(sample, rows), trials)


def node_rows(tree: Tree, found: Multiway, trial: MultiwayTrial) -> list[Rows]:
    """The rows of the node, and then those of each child."""
    node = tree.nodes[found.node].measured
    rows = _rows_where(node.sample, node.rows, found.where)
    return [rows, *_children(node.sample, rows, trial.column, trial.split)]


def _children(sample: Sample, rows: Rows, column: int, split: Split | None) -> Sequence[Rows]:
    table = sample.table
    return split.divide(table.X, rows) if split else Question(column, None).children(table, rows)


def _rows_where(sample: Sample, rows: Rows, conditions: Sequence[str]) -> Rows:
    for text in conditions:
        rows = read_question(text, sample.table).rows_meeting(text, rows)
        if not len(rows):
            raise InputError(f"No row of the node has {text}.")
    return rows


def _trial(sample: Sample, rows: Rows, column: int, scope: Scope) -> MultiwayTrial | None:
    """None if the column cannot divide the rows."""
    split = None
    if sample.table.columns[column].kind == "numeric":
        if not (best := FAST.best_in_column(sample, rows, column, None)):
            return None
        split = best.candidates[0].split
    if len(children := _children(sample, rows, column, split)) < 2:
        return None
    division, criterion = Division(sample, children), sample.criterion_class
    listed = division.children if scope.fits(len(division.children)) else []
    has_ratio = criterion.form == "x_ln_x"
    has_deviation = (criterion.task, criterion.form) == ("regression", "squares")
    return MultiwayTrial(
        column=column,
        split=split,
        n_children=len(division.children),
        levels=() if split else tuple(int(sample.table.X[column][own[0]]) for own in listed),
        children=tuple(measure(sample, own) for own in listed),
        present=measure(sample, division.rows) if len(division.rows) < len(rows) else None,
        split_impurity=division.measure("split_impurity").value,
        decrease=division.measure("decrease").value,
        risk_decrease=division.merit(),
        optimal=False,
        split_information=division.split_information().value if has_ratio else None,
        gain_ratio=division.measure("gain_ratio").value if has_ratio else None,
        standard_deviation_reduction=(
            division.measure("standard_deviation_reduction").value if has_deviation else None
        ),
    )
