"""What a claim is about: its settings, its node, its split and its tree [claim.subject]."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from msgspec import structs

from refcart.cart.engines import FAST
from refcart.cart.fitting import Fit, pruning_alpha
from refcart.cart.pruning.selection import Selection
from refcart.cart.sample import Sample
from refcart.cart.settings import Settings, default_criterion, task_of
from refcart.data.table import Cells, Rows, Table, Task
from refcart.errors import InputError, located, one_of
from refcart.exact import Number
from refcart.libraries.defaults import settings_like
from refcart.worked import results
from refcart.worked.claims.conditions import Question, read_cell, read_question
from refcart.worked.claims.formulas import Division
from refcart.worked.claims.given_tree import GivenTree
from refcart.worked.claims_file import Claim, Texts, as_list
from refcart.worked.printed import R_DIGITS, Printed, read_number, readings
from refcart.worked.results import NotInTree, Result, Uncheckable
from refcart.worked.risk_tree import RiskTree
from refcart.worked.sources import Source
from refcart.worked.tables import rows_of_groups, table_of_counts, table_of_values
from refcart.worked.ties import Grow, Imposed, TieBreaks

_Kept = TypeVar("_Kept")
# For these quantities, two tied splits differ even if they divide a node's rows in the same way.
_OF_COLUMNS = ("prediction", "importance", "agreement", "adjusted_agreement")


class FileContext:
    """What the claims of one file share."""

    def __init__(self, source: Source, imposed: Imposed | None = None) -> None:
        self.source = source
        self.imposed = imposed
        """A student's own splits, which a grown tree makes in place of the best."""
        self.file = source.file
        with located("[tree]"):
            self.tree = GivenTree(self.file) if self.file.tree else None
        self._kept: dict[tuple[str, str], Any] = {}

    def keep(self, what: str, settings: Settings, make: Callable[[], _Kept]) -> _Kept:
        """`make()`, computed once for each `what` and settings."""
        key = what, repr(settings)
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]  # type: ignore[no-any-return]


@dataclass(eq=False)
class ClaimContext:
    """One claim, with the rows, the split and the tree that it is about."""

    shared: FileContext
    claim: Claim
    task: Task | None = None
    """The task that its quantity implies, if any. Likewise for `criterion`."""
    criterion: str | None = None
    tie_break: int = 0
    """Which of the ways of breaking ties a grown tree takes. 0 is the reference's."""
    ties: TieBreaks[Any] | None = field(default=None, init=False)
    """Set once the claim is found to depend on a tree that had to be grown."""
    notes: list[str] = field(default_factory=list, init=False)

    def with_keys(self, **keys: Any) -> "ClaimContext":
        """The context of the same claim with these keys changed."""
        return replace(self, claim=structs.replace(self.claim, **keys))

    def with_rows(self, rows: Rows) -> "ClaimContext":
        """The context of the same claim about the node that has these rows."""
        other = replace(self)
        other.rows = rows
        return other

    def with_settings(self, **settings: Any) -> "ClaimContext":
        return self.with_keys(settings=self.claim.settings | settings)

    def is_set(self, setting: str) -> bool:
        """Whether the user gave this setting, so that it is not just a default."""
        file = self.shared.file
        by_like = setting == "log_base" and file.like is not None
        return by_like or setting in self.claim.settings or setting in file.settings

    def need(self, key: str) -> Any:
        """The value of a key that the claim must have."""
        if (value := self.claim.given().get(key)) is None:
            raise InputError(f"{self.claim.quantity} needs the key {key}.")
        return value

    def option(self, key: str) -> Any:
        """The claim's value for a key such as `precision`, or else the file's."""
        own = getattr(self.claim, key)
        return getattr(self.shared.file, key) if own is None else own

    def readings(self, text: object) -> list[Printed]:
        """What a printed number can mean, under the claim's `digits` and `precision`."""
        if isinstance(text, list):
            raise InputError(f"{self.claim.quantity} is one number, and printed is a list.")
        found = readings(str(text), self.option("digits") or R_DIGITS)
        if (precision := self.option("precision")) is None:
            return found
        unit = Fraction(1, 10**precision)  # [claim.precision]
        return [replace(each, unit=min(each.unit, unit)) for each in found]

    def compare(self, text: object, value: Number) -> Result:
        return results.best(results.compared(printed, value) for printed in self.readings(text))

    def compare_list(self, texts: Sequence[object], values: Sequence[Number]) -> Result:
        """A list has the status of its worst entry."""
        status = results.worst(each.status for each in map(self.compare, texts, values))
        if len(texts) != len(values):
            return results.statement(
                False, results.list_text(values), f"There are {len(values)} entries."
            )
        return Result(status=status, exact=results.list_text(values))

    @property
    def is_inline(self) -> bool:
        """Whether the claim gives its own counts or values."""
        return self.claim.counts is not None or self.claim.values is not None

    @property
    def in_tree(self) -> bool:
        """Whether the node is found in a tree, and not by conditions on the file's table."""
        given = self.shared.tree
        has_only_tree = (
            given is not None and given.measure != "split" and self.shared.file.data is None
        )
        named = self.claim.node is not None or self.claim.at_depth is not None
        return not self.is_inline and (named or has_only_tree)

    @cached_property
    def settings(self) -> Settings:
        of_file, own = dict(self.shared.file.settings), self.claim.settings
        task = self._own_task()
        if self.criterion or (
            task and "criterion" in of_file and task_of(of_file["criterion"]) != task
        ):
            of_file.pop("criterion", None)
        given = of_file | own
        if "criterion" not in given:
            if self.shared.tree and self.shared.tree.measure == "counts":
                given.setdefault("prune_risk", "misclassification")
            given["criterion"] = self.criterion or default_criterion(task or self._usual_task())
        settings = Settings.of(settings_like(self.shared.file.like, given))
        if task not in (None, settings.task):
            raise InputError(f"This claim is about {task}, which {settings.criterion} is not for.")
        return settings

    def _own_task(self) -> Task | None:
        """The task that the claim itself implies, by its quantity or its counts or values."""
        claim = self.claim
        if claim.counts is not None and claim.values is not None:
            raise InputError("Give counts or values, not both.")
        if not self.is_inline:
            return self.task
        task: Task = "regression" if claim.counts is None else "classification"
        if self.task not in (None, task):
            needed = "values" if task == "classification" else "counts"
            raise InputError(f"{claim.quantity} needs {needed}, or data.")
        return task

    def _usual_task(self) -> Task:
        file = self.shared.file
        of_classes = file.classes or file.settings.keys() & {"priors", "loss", "class_weight"}
        if file.data is None or of_classes:
            return "classification"
        return self.shared.source.table(None).task

    def _data(self) -> Sample:
        """The file's table under the claim's settings."""
        settings, source = self.settings, self.shared.source
        return self.shared.keep(
            "sample", settings, lambda: Sample(source.table(settings.task), settings)
        )

    @cached_property
    def groups(self) -> list[list[Fraction]]:
        """The claim's own counts or values, a list for each child."""
        claim = self.claim
        if claim.where is not None or claim.split is not None or claim.node is not None:
            raise InputError("counts and values stand alone, without where, split or node.")
        groups = _nested(claim.values or [] if claim.counts is None else claim.counts)
        if claim.sizes is None:
            are_shares = all(sum(group) == 1 and max(group) < 1 for group in groups)
            if claim.counts and len(groups) > 1 and are_shares:
                self.notes.append("The children were taken to be of one size. If not, give sizes.")
            return groups
        if claim.counts is None or len(claim.sizes) != len(groups) or not all(map(sum, groups)):
            raise InputError("sizes needs one number for each list of shares in counts.")
        sizes = map(read_number, claim.sizes)
        return [[n * c / sum(each) for c in each] for n, each in zip(sizes, groups, strict=True)]

    @cached_property
    def sample(self) -> Sample:
        if self.claim.values is not None:
            return Sample(table_of_values(self.groups), self.settings)
        if self.claim.counts is not None:
            return Sample(table_of_counts(self.groups, self.shared.file.classes), self.settings)
        if self.claim.sizes is not None:
            raise InputError("sizes goes with counts.")
        return self.tree.known_sample if self.in_tree else self._data()

    @property
    def has_table(self) -> bool:
        """Whether the node's rows are the file's, and so have columns."""
        given = self.shared.tree
        is_of_counts = self.in_tree and given is not None and given.measure != "split"
        return not self.is_inline and not is_of_counts

    def question(self, text: str) -> Question:
        if not self.has_table:
            raise InputError(f"{text!r} is about a column, and so needs data and target.")
        return read_question(text, self.sample.table)

    @cached_property
    def rows(self) -> Rows:
        sample = self.sample
        rows = self.tree.rows[self._named_node] if self.in_tree else sample.rows
        for text in as_list(self.claim.where):
            rows = self.question(text).rows_meeting(text, rows)
        return rows

    @cached_property
    def children(self) -> list[Rows]:
        sample = self.sample
        if self.claim.split is not None:
            children = self.question(self.claim.split).children(sample.table, self.rows)
            if lacking := len(self.rows) - sum(map(len, children)):
                self.notes.append(f"Rows that lack the column are left out: {lacking}.")
            return children
        if self.claim.lists_children:
            return rows_of_groups(sample, len(self.groups))
        if self.in_tree and (pair := self.tree.shape[self.node]):
            return [self.tree.rows[child] for child in pair]
        raise InputError(
            f"{self.claim.quantity} needs a split: the key split, or counts with a list for each "
            "child, such as [[4, 2], [1, 3]]."
        )

    @property
    def division(self) -> Division:
        return Division(self.sample, self.children)

    @cached_property
    def tree(self) -> RiskTree:
        given, settings = self.shared.tree, self.settings
        if given is None:
            if self.shared.file.data is None:
                raise InputError("There is no tree. Give [tree], or data and target at the top.")
            predicts = self.claim.quantity in _OF_COLUMNS
            return self._tied(f"grown {predicts}", self._grown, predicts)
        with located("[tree]"):
            return self.shared.keep(
                "given", settings, lambda: given.risk_tree(settings, self._data)
            )

    @property
    def _named_node(self) -> int:
        claim = self.claim
        if claim.at_depth is None:
            if claim.row is not None and claim.quantity != "prediction":
                raise InputError("row names a node only together with at_depth.")
            return 0 if claim.node is None else self.tree.index_of(claim.node)
        if claim.node is not None:
            raise InputError("Give node or at_depth, not both.")
        if claim.at_depth >= len(path := self.row_path):
            raise NotInTree(f"The row reaches a leaf at depth {len(path) - 1}.")
        return path[claim.at_depth]

    @property
    def row_path(self) -> list[int]:
        """The nodes that the claim's `row` goes through, from the root."""
        row, model = self.need("row"), self.tree.model
        table = model.root.measured.sample.table
        if isinstance(row, dict):
            cells, row = _new_row(row, table), 1
        elif 1 <= row <= table.n_rows:
            cells = table.X
        else:
            raise InputError(f"row must be from 1 to {table.n_rows}, or a table of cells.")
        return [node for node, _ in model.route(cells, np.array([row - 1]))]

    @cached_property
    def node(self) -> int:
        """The node's index in the tree."""
        if not self.claim.where:
            return self._named_node
        rows = self.rows
        if self.tree.sample is self.sample:
            for index, own in enumerate(self.tree.rows):
                if np.array_equal(own, rows):
                    return index
        raise Uncheckable("The tree has no node of just these rows. Give the author's as [tree].")

    @property
    def selection(self) -> tuple[RiskTree, Selection]:
        """The unpruned tree, and the held-out risks of its pruning path."""
        if self.shared.tree is not None:
            raise Uncheckable("Held-out risks are worked out for a grown tree, not for [tree].")
        return self._tied("selection", self._selected, predicts=True)

    def _tied(self, what: str, work: Callable[[Grow], _Kept], predicts: bool = False) -> _Kept:
        """What `work` gives under this context's way of breaking ties."""
        rows = len(self._data().rows)
        ties = self.shared.keep(
            what, self.settings, lambda: TieBreaks(work, rows, predicts, self.shared.imposed)
        )
        outcome = next(islice(ties, self.tie_break, None), None) or next(iter(ties))
        self.ties = ties
        return outcome

    def _grown(self, grow: Grow) -> RiskTree:
        sample = self._data()
        return RiskTree.grown(sample, grow(sample), pruning_alpha(sample))

    def _selected(self, grow: Grow) -> tuple[RiskTree, Selection]:
        sample = self._data()
        fit = Fit(sample, FAST._replace(grow=grow), self.shared.source.held_out(sample))
        assert fit.selection is not None
        return RiskTree.grown(sample, fit.unpruned), fit.selection


def _new_row(row: Mapping[str, object], table: Table) -> Sequence[Cells]:
    """The cells of a row that is given by column name. A column that is left out is missing."""
    for name in row:
        one_of("column", name, [column.name for column in table.columns])
    cells = (read_cell(c, str(row[c.name])) if c.name in row else np.nan for c in table.columns)
    return [np.array([cell], dtype=object) for cell in cells]


def _nested(texts: Texts) -> list[list[Fraction]]:
    lists = [each for each in texts if isinstance(each, list)]
    if not texts or 0 < len(lists) < len(texts):
        raise InputError("Give a list of numbers, or a list of such lists.")
    groups: Sequence[Sequence[object]] = lists or [texts]
    return [list(map(read_number, group)) for group in groups]
