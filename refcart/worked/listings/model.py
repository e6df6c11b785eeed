"""What a listing says, whichever program printed it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

from refcart.auditing.bounds.intervals import Interval
from refcart.cart.pruning.path import Shape
from refcart.data.table import Table, Task
from refcart.errors import InputError
from refcart.exact import decimal_text
from refcart.formats.documents import Dialect, NodeDocument, SplitDocument, TreeDocument
from refcart.worked.printed import Printed, read_output
from refcart.worked.results import Result, compared

Lines: TypeAlias = Sequence[tuple[int, str]]
"""Each line with its number, and with single spaces."""
Stated: TypeAlias = list[tuple[str, Printed]]
"""Numbers, each with the name of what it is."""

NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?"
RESIDUALS = [
    f"{each} residual"
    for each in ("least", "first quartile", "median", "mean", "third quartile", "greatest")
]
OPPOSITES = {"<": ">=", ">=": "<", "<=": ">", ">": "<=", "=": "!=", "!=": "="}
OPPOSITES |= {"marked L": "marked R", "marked R": "marked L"}


class View(NamedTuple):
    """One way in which the program may have seen the table."""

    table: Table
    assumed: Mapping[str, str] = {}
    node_results: Callable[..., Iterator[Result]] | None = None
    """Stands in for `numbers.number_results`, if the program's numbers are not CART's."""
    doubt: str | None = None
    """Why a mismatch may be refcart's, and not the listing's."""
    weak: str | None = None
    """Why a split that passes has not been fully checked."""


class Program(NamedTuple):
    """What the checks need to know of the program that printed a listing."""

    name: str
    dialect: Dialect
    numbers_only: bool = False
    """Whether it takes levels and classes only as numbers."""
    defaults: Callable[[Mapping[str, Any]], Mapping[str, Any]] | None = None
    """Completes the given settings, if it has its own min_samples_split and min_samples_leaf."""
    class_criterion: str = "gini"
    drops: Literal["empty rows", "incomplete rows"] | None = None
    """What it leaves out beside the rows that lack the target, if it leaves those out."""
    gaps: str | None = None
    """How it treats missing values, if refcart cannot follow that."""
    most_levels: int | None = None
    """With three classes or more, it tries every subset of only this many levels."""
    views: Callable[["Listed", Table, str], Iterator[View]] | None = None
    """The likeliest first. For the rest, it is told the subjects that were wrong in that one."""
    digits: int | None = None
    """The significant digits that it prints by default, if it pads them with zeros."""


class ListedCondition(NamedTuple):
    text: str
    column: str
    op: str
    """A key of `OPPOSITES`."""
    operand: str
    """A threshold; or levels; or, for `marked L` and `marked R`, a letter for each level."""
    threshold: Printed | None = None
    """None for levels, and for the `inf` that separates missing values from the rest."""
    separator: str = ","
    """What stands between two levels."""

    @property
    def is_of_levels(self) -> bool:
        return self.op[0] not in "<>"

    @property
    def opposite(self) -> "ListedCondition":
        return self._replace(text=f"not {self.text}", op=OPPOSITES[self.op])


class Offer(NamedTuple):
    """A primary or a surrogate split in rpart's summary."""

    condition: ListedCondition
    numbers: dict[str, Printed]


@dataclass
class ListedNode:
    name: str
    condition: ListedCondition | None = None
    """What leads here from the parent."""
    children: list[int] = field(default_factory=list)
    n: Printed | None = None
    loss: Printed | None = None
    label: str | None = None
    value: Printed | None = None
    shares: list[Printed] = field(default_factory=list)
    weights: list[Printed] = field(default_factory=list)
    stated: Stated = field(default_factory=list)
    """Its other numbers, by the names that numbers.py knows."""
    complexity: Printed | None = None
    competitors: list[Offer] = field(default_factory=list)
    """Its own split, and then the best of other columns."""
    surrogates: list[Offer] | None = None
    """None if they are not printed."""
    remaining: Printed | None = None
    """The rows that reach neither child."""
    truncated: bool = False
    """Whether it stands for a branch that was not printed."""
    is_multiway: bool = False
    """Whether it is a part of a split into more than two branches."""

    @property
    def offers(self) -> list[Offer]:
        return [*self.competitors, *(self.surrogates or ())]

    def state(self, texts: Mapping[str, str | None]) -> None:
        self.stated += [(what, read_output(text)) for what, text in texts.items() if text]

    def says(self, what: str, result: Result, printed: object = None) -> Result:
        """`result`, with this node and `what` as its subject."""
        text = result.printed if printed is None else str(printed)
        return replace(result, subject=f"{self.name}, {what}", printed=text)


class CpRow(NamedTuple):
    cp: Printed
    splits: Printed
    error: Printed
    xerror: Printed | None = None
    xstd: Printed | None = None


class RootError(NamedTuple):
    """`Root node error: 17/81 = 0.20988`"""

    loss: Printed
    n: Printed
    ratio: Printed


@dataclass
class Listed:
    """What a parser returns. The root is first, and each node comes after its parent."""

    program: Program
    task: Task | None = None
    nodes: list[ListedNode] = field(default_factory=list)
    table: list[CpRow] = field(default_factory=list)
    root_error: RootError | None = None
    totals: Stated = field(default_factory=list)
    """Numbers about the whole tree, by the names that totals.py knows."""
    importances: Stated = field(default_factory=list)
    unread: list[tuple[int, str]] = field(default_factory=list)
    """The lines that the parser made nothing of."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Those that the listing shows, such as in rpart's call."""
    hidden: list[str] = field(default_factory=list)
    """The keys whose values the call names, but does not show."""
    unsupported: str | None = None
    """An option in the call that refcart cannot follow on the data."""
    options: dict[str, str] = field(default_factory=dict)
    """The program's own, which are no settings of CART."""
    cp: Fraction | None = None
    """The cp at which rpart stopped growing."""
    response: str | None = None
    columns: list[str] | None = None
    """The terms of the call's formula."""
    dropped: list[str] = field(default_factory=list)
    """Those that a formula such as `y ~ . - id` leaves out."""
    digits: int | None = None
    """The significant digits that it was taken to have, if not the program's default."""
    size: int | None = None
    """The program's count of its nodes, if it has splits into more than two branches."""

    @property
    def shape(self) -> Shape:
        return [(n.children[0], n.children[1]) if n.children else None for n in self.nodes]

    @property
    def is_whole(self) -> bool:
        """Whether every split is printed. `summary(fit, cp = 0.1)` leaves some out."""
        is_cut_off = any(node.truncated for node in self.nodes)
        last = self.table[-1].splits.value if self.table else 0
        return not is_cut_off and last <= len(self.nodes) // 2

    @property
    def conditions(self) -> list[ListedCondition]:
        offered = [offer.condition for node in self.nodes for offer in node.offers]
        return [*(node.condition for node in self.nodes if node.condition), *offered]

    @property
    def document(self) -> TreeDocument:
        """Its shape alone. What a printed condition stands for depends on the node's rows."""
        is_inclusive = any(each.op == "<=" for each in self.conditions)
        split = SplitDocument(column=0, op="<=" if is_inclusive else "<")
        inner = partial(NodeDocument, split=split)
        nodes = [inner(left=p[0], right=p[1]) if p else NodeDocument(value=0) for p in self.shape]
        return TreeDocument(nodes=nodes)

    @property
    def agreed_rows(self) -> Fraction | None:
        """The root's n, if its children's add up to it, so that it was not miscopied."""
        family = [self.nodes[t].n for t in (0, *self.nodes[0].children)] if self.nodes else []
        sizes = [n.value for n in family if n]
        return sizes[0] if len(sizes) == 3 and sizes[0] == sum(sizes[1:]) else None

    @property
    def has_fractional_errors(self) -> bool:
        """R gives every loss decimals if one needs them, which takes weights, priors or losses."""
        losses = [node.loss for node in self.nodes if node.loss]
        losses = losses or ([self.root_error.loss] if self.root_error else [])
        whole = (loss.text.isdecimal() for loss in losses)
        return self.task == "classification" and bool(losses) and not any(whole)


def cut_at(text: str, column: str, op: str, threshold: str) -> ListedCondition:
    return ListedCondition(text, column, op, threshold, read_output(threshold))


def read_count(text: str) -> Printed:
    """A number that was rounded to a whole one, even if that is 0 or 1."""
    return replace(read_output(text), unit=Fraction(1))


def in_preorder(
    nodes: Mapping[int, ListedNode], children: Mapping[int, Sequence[int]], root: int
) -> list[ListedNode]:
    """Link nodes that name their children by number."""
    ordered: dict[int, ListedNode] = {}
    waiting: list[tuple[ListedNode | None, int]] = [(None, root)]
    while waiting:
        parent, key = waiting.pop()
        if key not in nodes or len(children.get(key, "ab")) != 2:
            raise InputError(f"Node {key}, or a branch of it, is missing. Is the listing whole?")
        if key in ordered:
            raise InputError(f"Two branches lead to node {key}.")
        if parent:
            parent.children.append(len(ordered))
        ordered[key] = nodes[key]
        waiting += [(nodes[key], child) for child in reversed(children.get(key, ()))]
    if stray := {*nodes, *children} - ordered.keys():
        raise InputError(f"No branch leads to node {min(stray)}.")
    return list(ordered.values())


def derived(printed: Printed, span: Interval, how: str) -> Result:
    """A number against what the listing's other numbers make it [listing.without-data]."""
    result = compared(printed, span.middle)
    if span.low != span.high:
        status = "intermediate" if span.meets(printed.interval) else "wrong"
        result = replace(result, status=status, exact=None)  # type: ignore[arg-type]
        digits = len(printed.text) + 1
        return replace(result, notes=(f"{how} give about {decimal_text(span.middle, digits)}.",))
    return result if result.holds else replace(result, notes=(f"{how} give the exact value.",))
