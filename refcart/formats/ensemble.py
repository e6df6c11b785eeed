"""Another program's trees as a function from rows of floats to predictions [readers.function]."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from refcart.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]
Width: TypeAlias = Literal["float32", "float64"]

UNIT_ROUNDOFF: dict[Width, float] = {"float32": 2.0**-24, "float64": 2.0**-53}


def as_float32(x: Any) -> Floats:
    """The nearest float32s, held in doubles."""
    with np.errstate(over="ignore"):
        return np.asarray(x, dtype=np.float64).astype(np.float32).astype(np.float64)


def bits_of(words: NDArray[Any]) -> NDArray[np.uint8]:
    """The bits of 32-bit words, lowest first. The libraries store a set of levels in this way."""
    return np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")


class NotPlainTrees(InputError):
    """The model is valid, but is more than trees with constant leaves. It can still be run."""


class Levels(NamedTuple):
    """A categorical split. `code` says how a cell is rounded to give its level."""

    left: frozenset[float]
    right: frozenset[float]
    others_left: bool
    code: Literal["floor", "trunc", "exact"] = "exact"

    def goes_left(self, x: Floats) -> Flags:
        codes = x if self.code == "exact" else getattr(np, self.code)(x)
        listed = self.right if self.others_left else self.left
        return np.isin(codes, list(listed), invert=self.others_left)


@dataclass(frozen=True, eq=False)
class FloatTree:
    """A tree as arrays with an entry for each node. The root is 0; a leaf's children are -1."""

    left: Indices
    right: Indices
    column: Indices
    threshold: Floats
    missing_left: Flags
    """Whether NaN goes left."""
    value: Floats
    """A row for each node, as stored. At a split it is what the library keeps there, or NaN."""
    output: int = 0
    """The score that the first column of `value` adds to."""
    scale: float = 1.0
    """What the library multiplies a leaf by when it predicts."""
    strict: Flags | None = None
    """The nodes that ask x < threshold. The others ask x <= threshold."""
    zero_is_missing: Flags | None = None
    levels: Mapping[int, Levels] = field(default_factory=dict)
    ids: Indices | None = None
    """The library's own numbers of the nodes, if they are not their indices."""
    gain: Floats | None = None
    cover: Floats | None = None
    count: Floats | None = None
    unscaled: Floats | None = None
    """XGBoost's `base_weights`."""
    shrinkage: float | None = None
    """The learning rate that LightGBM says is already in `value`."""

    @property
    def inner(self) -> Indices:
        """The nodes that are split."""
        return np.flatnonzero(self.left >= 0)

    @property
    def outputs(self) -> slice:
        """The scores that the columns of `value` add to."""
        return slice(self.output, self.output + self.value.shape[1])

    @property
    def leaf_values(self) -> Floats:
        return self.value[self.left < 0]

    @property
    def n_leaves(self) -> int:
        return int((self.left < 0).sum())

    @property
    def depth(self) -> int:
        depth, level = 0, np.zeros(1, dtype=np.intp)
        while len(inner := level[self.left[level] >= 0]):
            depth, level = depth + 1, np.concatenate([self.left[inner], self.right[inner]])
        return depth

    def id_of(self, node: int) -> int:
        return node if self.ids is None else int(self.ids[node])

    def goes_left(self, nodes: Any, x: Floats) -> Flags:
        """Whether each value goes left, at one node or at a node for each value.

        The values must have been through `Ensemble.seen`.
        """
        threshold = self.threshold[nodes]
        left: Flags = x <= threshold
        if self.strict is not None:
            left &= ~(self.strict[nodes] & (x == threshold))
        if self.levels:
            each = np.broadcast_to(nodes, x.shape)
            for node in self.levels.keys() & set(np.unique(each).tolist()):
                left[each == node] = self.levels[node].goes_left(x[each == node])
        missing = np.isnan(x)
        if self.zero_is_missing is not None:
            missing |= self.zero_is_missing[nodes] & (x == 0)
        return np.where(missing, self.missing_left[nodes], left)

    def leaves(self, seen: Floats) -> Indices:
        """The leaf that each row reaches."""
        at = np.zeros(len(seen), dtype=np.intp)
        rows = np.flatnonzero(self.left[at] >= 0)
        while len(rows):
            nodes = at[rows]
            left = self.goes_left(nodes, seen[rows, self.column[nodes]])
            at[rows] = nodes = np.where(left, self.left[nodes], self.right[nodes])
            rows = rows[self.left[nodes] >= 0]
        return at

    def checked(self, n_columns: int, name: str) -> "FloatTree":
        """Refuse nodes that do not form a tree, and drop those that the root does not reach."""
        size = len(self.left)
        arrays = {f.name: getattr(self, f.name) for f in fields(self)}
        arrays = {key: each for key, each in arrays.items() if isinstance(each, np.ndarray)}
        if not size or any(len(each) != size for each in arrays.values()):
            raise InputError(f"{name} has no nodes, or its lists of nodes differ in length.")
        reached, level, total = np.zeros(size, dtype=bool), np.zeros(1, dtype=np.intp), 0
        while len(level):
            if level.min() < 0 or level.max() >= size:
                raise InputError(f"{name} has a child that is not one of its nodes.")
            total += len(level)
            if reached[level].any() or total > size:
                raise InputError(f"{name} has a cycle, or two nodes that share a child.")
            reached[level] = True
            inner = level[self.left[level] >= 0]
            level = np.concatenate([self.left[inner], self.right[inner]])
        if total != reached.sum():
            raise InputError(f"{name} has two nodes that share a child.")
        columns = self.column[reached & (self.left >= 0)]
        if ((columns < 0) | (columns >= n_columns)).any():
            raise InputError(f"{name} splits on a column that is not among its {n_columns}.")
        if total == size:
            return self
        new = np.cumsum(reached) - 1
        kept: dict[str, Any] = {
            key: each[reached] for key, each in ({"ids": np.arange(size)} | arrays).items()
        }
        inner = kept["left"] >= 0
        kept |= {side: np.where(inner, new[kept[side] * inner], -1) for side in ("left", "right")}
        levels = {int(new[node]): each for node, each in self.levels.items() if reached[node]}
        return replace(self, **kept, levels=levels)


class InputStep(NamedTuple):
    """One thing done to each cell before the trees see it. `operand` has one number a column."""

    kind: Literal["cast", "subtract", "add", "multiply", "divide", "flush", "blank", "fill"]
    """`flush` makes 0 of a cell no larger in size than the operand, `blank` makes NaN of one that
    equals it, and `fill` puts it in the place of NaN."""
    operand: Floats | None = None
    width: Width | None = None
    """What the result is rounded to. None keeps the width of the cells."""

    def apply(self, x: NDArray[Any], columns: Any = slice(None)) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            done = x if self.operand is None else _STEPS[self.kind](x, self.operand[columns])
            return done.astype(self.width or x.dtype, copy=False)


_STEPS: dict[str, Callable[[Any, Any], NDArray[Any]]] = {
    "subtract": np.subtract,
    "add": np.add,
    "multiply": np.multiply,
    "divide": np.divide,
    "flush": lambda x, least: np.where(abs(x) <= least, 0, x),
    "blank": lambda x, marker: np.where(x == marker, np.nan, x),
    "fill": lambda x, filler: np.where(np.isnan(x), filler, x),
}
TO_FLOAT32 = InputStep("cast", width="float32")


def _softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


LINKS: dict[str, Callable[[Floats], Floats]] = {
    "identity": lambda scores: scores,
    "logistic": lambda scores: 1 / (1 + np.exp(-scores)),
    "softmax": _softmax,
    "exp": np.exp,
    "softplus": lambda scores: np.logaddexp(0, scores),
    "signed square": lambda scores: scores * abs(scores),
    "step": lambda scores: (scores > 0).astype(np.float64),
}


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """A model made of trees. Its prediction is link(slope · (base + Σ scale · leaf))."""

    library: str
    trees: Sequence[FloatTree]
    """In the order of training."""
    n_columns: int
    base: Floats
    """The starting value of each score."""
    link: str = "identity"
    slope: float = 1.0
    steps: tuple[InputStep, ...] = ()
    stored: Width = "float64"
    """The width of the leaves, and of the sums."""
    base_error: float = 0.0
    """How far the library's own `base` may be from this one, if it has to compute it."""
    classes: tuple[Any, ...] | None = None
    """A classifier's labels. With two of them and one score, the prediction is of the second."""
    takes_missing: bool = True
    median: bool = False
    """The prediction is the median of the leaves, each weighing its `scale`, and not their sum."""
    names: tuple[str, ...] | None = None
    categories: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    """For a column that the trees read as the codes 0, 1, ..., the levels that they stand for."""
    n_predicting: int | None = None
    """How many trees predict, if early stopping left some over."""
    best_round: int | None = None
    """The round, from 1, that early stopping found best, if a file records it."""
    trees_per_round: int = 1
    has_categorical_splits: bool = True
    """False if a split by levels only tests equality, so that its column is still numeric."""
    may_cast_predictions: bool = False
    """Whether the program may return float32s even though `stored` is float64."""
    version: str | None = None
    objective: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """What the model or its file says of how it was trained, in the library's own words."""

    @property
    def predicting(self) -> Sequence[FloatTree]:
        return self.trees[: self.n_predicting]

    @property
    def n_rounds(self) -> int:
        return -(-len(self.trees) // self.trees_per_round)

    def first_rounds(self, count: int | None) -> "Ensemble":
        """The same model, predicting with only this many rounds. None stands for all."""
        return replace(self, n_predicting=count and count * self.trees_per_round)

    def seen(self, x: NDArray[Any], columns: Any = slice(None)) -> Floats:
        """What the trees compare with their thresholds, for rows or for cells of these columns."""
        for step in self.steps:
            x = step.apply(x, columns)
        return x.astype(np.float64, copy=False)

    def scores(self, X: NDArray[Any]) -> Floats:
        """Each row's scores before the link, summed in doubles."""
        seen, trees = self.seen(X), self.predicting
        if self.median:
            leaves = np.column_stack([tree.value[tree.leaves(seen), 0] for tree in trees])
            order = np.argsort(leaves, axis=1)
            below = np.cumsum(np.array([tree.scale for tree in trees])[order], axis=1)
            middle = (below >= below[:, -1:] / 2).argmax(axis=1)[:, None]
            return np.take_along_axis(leaves, np.take_along_axis(order, middle, 1), 1)
        scores = np.tile(self.base, (len(X), 1))
        for tree in trees:
            scores[:, tree.outputs] += tree.scale * tree.value[tree.leaves(seen)]
        return scores

    def linked(self, scores: Floats) -> Floats:
        """The predictions that these scores give."""
        with np.errstate(over="ignore", invalid="ignore"):
            return LINKS[self.link](self.slope * scores)

    def checked(self, source: str) -> "Ensemble":
        """Refuse a model that is malformed. `source` names it in the message."""
        trees = [
            tree.checked(self.n_columns, f"Tree {k} of {source}")
            for k, tree in enumerate(self.trees)
        ]
        if any(t.output < 0 or t.outputs.stop > len(self.base) for t in trees):
            raise InputError(f"A tree of {source} adds to an output that the model does not have.")
        return replace(self, trees=trees)

    def __repr__(self) -> str:
        return f"<Ensemble of {len(self.trees)} trees from {self.library}>"
