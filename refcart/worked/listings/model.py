"""What a listing says, in a form that is the same for every program."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

from refcart.cart.pruning.path import Shape
from refcart.data.table import Table, Task
from refcart.formats.documents import Dialect, NodeDocument, SplitDocument, TreeDocument
from refcart.worked.printed import Printed, read_output
from refcart.worked.results import Result, about

Lines: TypeAlias = Sequence[tuple[int, str]]
"""Each line with its number. Runs of white space are reduced to one space."""
NamedNumbers: TypeAlias = list[tuple[str, Printed]]

RESIDUALS = [
    f"{each} residual"
    for each in ("least", "first quartile", "median", "mean", "third quartile", "greatest")
]
OPPOSITES = {"<": ">=", ">=": "<", "<=": ">", ">": "<=", "=": "!=", "!=": "="}
OPPOSITES |= {"marked L": "marked R", "marked R": "marked L"}


class TableView(NamedTuple):
    """One guess at the table as the program saw it: its order of levels, bins or held-out rows."""

    table: Table
    assumed: Mapping[str, str] = {}
    """What was guessed, for the report."""
    node_results: Callable[..., Iterator[Result]] | None = None
    """Replaces `printed_numbers.number_results`, if the program's numbers are not CART's."""
    doubt: str | None = None
    """Why a mismatch may be refcart's fault, and not the listing's."""
    split_doubt: str | None = None
    """Why a split that passes has not been fully checked."""


class Program(NamedTuple):
    """What the checks need to know about the program that printed a listing."""

    name: str
    dialect: Dialect
    numbers_only: bool = False
    """Whether it needs levels and classes to be encoded as numbers."""
    defaults: Callable[[Mapping[str, Any]], Mapping[str, Any]] | None = None
    """Adds its default min_samples_split and min_samples_leaf to the given settings."""
    class_criterion: str = "gini"
    drops_rows: Literal["empty rows", "incomplete rows"] | None = None
    """For R's packages: the rows that they leave out, besides those that lack the target."""
    missing_doubt: str | None = None
    """How it treats missing values, if refcart cannot follow that."""
    most_levels: int | None = None
    """With three classes or more, it tries every subset only of up to this many levels."""
    views: Callable[["Listed", Table, str], Iterator[TableView]] | None = None
    """Gives the likeliest view first. The third argument lists what was wrong under that one."""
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


class SummarySplit(NamedTuple):
    """A primary or a surrogate split in rpart's summary, with the numbers printed after it."""

    condition: ListedCondition
    numbers: dict[str, Printed]


@dataclass
class ListedNode:
    name: str
    condition: ListedCondition | None = None
    """The condition that leads here from the parent."""
    children: list["ListedNode"] = field(default_factory=list, compare=False, repr=False)
    n: Printed | None = None
    loss: Printed | None = None
    label: str | None = None
    value: Printed | None = None
    shares: list[Printed] = field(default_factory=list)
    weights: list[Printed] = field(default_factory=list)
    other_numbers: NamedNumbers = field(default_factory=list)
    """Under the names that printed_numbers.py knows."""
    complexity: Printed | None = None
    primaries: list[SummarySplit] = field(default_factory=list)
    """Its own split, and then the best splits of other columns."""
    surrogates: list[SummarySplit] | None = None
    """None if they are not printed."""
    remaining: Printed | None = None
    """The number of rows that reach neither child."""
    truncated: bool = False
    """Whether it stands for a branch that was not printed."""
    is_multiway: bool = False
    """Whether it is a part of a split into more than two branches."""

    @property
    def summary_splits(self) -> list[SummarySplit]:
        return [*self.primaries, *(self.surrogates or ())]

    def add_numbers(self, texts: Mapping[str, str | None]) -> None:
        self.other_numbers += [(what, read_output(text)) for what, text in texts.items() if text]

    def about(self, what: str, result: Result, printed: str | None = None) -> Result:
        """`result`, with this node and `what` as its subject."""
        return about(f"{self.name}, {what}", result, printed)


class CpRow(NamedTuple):
    cp: Printed
    splits: Printed
    error: Printed
    xerror: Printed | None = None
    xstd: Printed | None = None


@dataclass
class Listed:
    """What a parser returns. The root is first, and each node comes after its parent."""

    program: Program
    task: Task | None = None
    nodes: list[ListedNode] = field(default_factory=list)
    cp_table: list[CpRow] = field(default_factory=list)
    root_error: list[Printed] = field(default_factory=list)
    """The three numbers of `Root node error: 17/81 = 0.20988`, if that is printed."""
    tree_numbers: NamedNumbers = field(default_factory=list)
    """Numbers about the whole tree, under the names that tree_numbers.py knows."""
    importances: NamedNumbers = field(default_factory=list)
    unread: list[tuple[int, str]] = field(default_factory=list)
    """The lines that the parser did not understand."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The settings that the listing shows, such as in rpart's call."""
    unshown_keys: list[str] = field(default_factory=list)
    """The keys, such as `weights`, that the call uses without showing their values."""
    unsupported: str | None = None
    """An option in the call that refcart cannot follow on the data."""
    options: dict[str, str] = field(default_factory=dict)
    """The program's own options, which are not settings of CART."""
    cp: Fraction | None = None
    """The cp at which rpart stopped growing."""
    response: str | None = None
    """The left side of the call's formula."""
    columns: list[str] | None = None
    """The terms on its right side."""
    dropped: list[str] = field(default_factory=list)
    """The terms that a formula such as `y ~ . - id` leaves out."""
    digits: int | None = None
    """The significant digits that it was taken to have, if not the program's default."""
    size: int | None = None
    """The program's count of its nodes, if it has splits into more than two branches."""

    @property
    def shape(self) -> Shape:
        indices = {id(node): index for index, node in enumerate(self.nodes)}
        pairs = ([indices[id(child)] for child in node.children] for node in self.nodes)
        return [(pair[0], pair[1]) if pair else None for pair in pairs]

    @property
    def is_whole(self) -> bool:
        """Whether every split is printed. `summary(fit, cp = 0.1)` leaves some out."""
        is_cut_off = any(node.truncated for node in self.nodes)
        last = self.cp_table[-1].splits.value if self.cp_table else 0
        return not is_cut_off and last <= len(self.nodes) // 2

    @property
    def conditions(self) -> list[ListedCondition]:
        of_summary = [each.condition for node in self.nodes for each in node.summary_splits]
        return [*(node.condition for node in self.nodes if node.condition), *of_summary]

    @property
    def document(self) -> TreeDocument:
        """A tree of this shape, with placeholder splits that following.py replaces."""
        is_inclusive = any(each.op == "<=" for each in self.conditions)
        inner = partial(
            NodeDocument, split=SplitDocument(column=0, op="<=" if is_inclusive else "<")
        )
        shape = self.shape or [None]
        nodes = [inner(left=p[0], right=p[1]) if p else NodeDocument(value=0) for p in shape]
        return TreeDocument(nodes=nodes)

    @property
    def confirmed_rows(self) -> Fraction | None:
        """The root's n, if its children's add up to it, so that it was not miscopied."""
        family = [self.nodes[0], *self.nodes[0].children] if self.nodes else []
        sizes = [node.n.value for node in family if node.n]
        return sizes[0] if len(sizes) == 3 and sizes[0] == sum(sizes[1:]) else None
