"""A fit: grow, prune and choose."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from refcart.cart.engines import Engine, engine_named
from refcart.cart.growing.candidates import Candidate
from refcart.cart.growing.search import best_splits
from refcart.cart.growing.surrogates import with_surrogates
from refcart.cart.importance import as_shares, decrease_terms, surrogate_terms
from refcart.cart.pruning.folds import Folds, held_out_rows
from refcart.cart.pruning.path import Path, Step
from refcart.cart.pruning.selection import Selection, cross_validate, path_of, validate
from refcart.cart.sample import Sample
from refcart.cart.settings import Settings
from refcart.cart.splits import Split
from refcart.cart.ties.effects import TieEffects
from refcart.cart.ties.summary import TieSummary
from refcart.cart.tree import Tree
from refcart.data.table import Rows, Table
from refcart.display import Displayed
from refcart.errors import InputError, one_of
from refcart.exact import Exact, Number
from refcart.exact.sums import deferred_total, exactly
from refcart.parallel import SERIAL, Workers


class Fit(Displayed):
    """A grown tree. Its path and its selection table are computed when first asked for."""

    def __init__(
        self,
        sample: Sample,
        engine: Engine,
        held_out: list[Rows] | Sample | None = None,
        workers: Workers = SERIAL,
        like: str | None = None,
    ) -> None:
        self.sample = sample
        self.like = like
        """The library whose defaults filled in the settings, and whose words describe the fit."""
        self.held_out = held_out
        """The rows of each fold, or a validation set."""
        self._engine = engine
        self._workers = workers
        self.unpruned: Tree = engine.grow(sample)
        """T_max"""

    @property
    def table(self) -> Table:
        return self.sample.table

    @property
    def settings(self) -> Settings:
        return self.sample.settings

    @cached_property
    def tree(self) -> Tree:
        """T_max, or T(α) if `ccp_alpha` or `cp` is set."""
        step = pruning_step(self)
        return self.unpruned if step is None else self.subtree(step.index)

    @cached_property
    def path(self) -> Path:
        return path_of(self.unpruned)

    @cached_property
    def selection(self) -> Selection | None:
        """None unless folds or a validation set were given."""
        if self.held_out is None:
            return None
        if isinstance(self.held_out, Sample):
            return validate(self.sample, self.unpruned, self.path, self.held_out)
        alphas, grow = [step.alpha for step in self.path], self._engine.grow
        return cross_validate(self.sample, alphas, self.held_out, grow, self._workers)

    @property
    def chosen_tree(self) -> Tree:
        """The tree that the k-SE rule chooses; `tree` where there is no selection."""
        return self.tree if self.selection is None else self.subtree(self.selection.chosen)

    def subtree(self, k: int) -> Tree:
        """T_k"""
        return self.unpruned.cut(self.path[k].keeps_split)

    def prune(self, alpha: Any) -> Tree:
        """T(α), for a number, its text, or an α of the path."""
        exact = replace(self.settings, ccp_alpha=alpha, cp=None).ccp_alpha
        return self.unpruned if exact is None else self.subtree(self.path.at(exact).index)

    def optimal_splits(self, node: int = 0) -> list[Split]:
        """Every split that ties for the best at this node of T_max [split.ties]."""
        return [candidate.split for candidate in tied_at(self, node)]

    @property
    def ties(self) -> TieSummary:
        """How many splits of `tree` were ties, and the rows under them [split.tie-summary]."""
        return self._tie_effects.summary

    def importance_swaps(self) -> list[tuple[int, int]] | None:
        """The neighbours in the order of importance, as columns, that a tie could swap.

        None if a tie could change which splits are kept, and so any order [importance.ties].
        """
        totals = self._decreases
        order = sorted(range(len(totals)), key=totals.__getitem__, reverse=True)
        return self._tie_effects.swaps(order)

    @cached_property
    def _decreases(self) -> list[Number]:
        return deferred_importances(self.tree, "decrease")

    @cached_property
    def _alpha(self) -> Exact | None:
        return pruning_alpha(self.sample)

    @cached_property
    def _tie_effects(self) -> TieEffects:
        return TieEffects(self.unpruned, self._engine, pruning_step(self), self._alpha)

    def importances(
        self, kind: Literal["share", "decrease", "surrogate"] = "share"
    ) -> list[Number]:
        """For each column: scikit-learn's `share`, the unscaled `decrease`, or rpart's measure."""
        one_of("importance", kind, ("share", "decrease", "surrogate"))
        return list(map(exactly, deferred_importances(self.tree, kind)))

    def __repr__(self) -> str:
        return f"<Fit by {self.settings.criterion}, {self.unpruned.n_leaves} leaves grown>"


def fit_of(model: Any) -> Any:
    """The `Fit` of one of refcart's estimators. Anything else is returned as it is."""
    if not any(kind.__module__ == "refcart.estimators" for kind in type(model).__mro__):
        return model
    if not hasattr(model, "result_"):
        raise InputError(f"This {type(model).__name__} is not fitted yet. Call its fit first.")
    return model.result_


def tied_at(fit: Fit, node: int) -> Sequence[Candidate]:
    """The best candidates of a node of T_max. If very many tie, each is made when it is read."""
    rows = fit.unpruned.nodes[node].measured.rows
    best = best_splits(fit.sample, rows, fit._engine.best_in_column)
    return best.candidates if best else []


def deferred_importances(tree: Tree, kind: str) -> list[Number]:
    """`Fit.importances` of a grown tree, with the long ones known only by their bounds."""
    sample = tree.root.measured.sample
    splits = [(node.measured.rows, node.split) for node in tree.nodes if node.split]
    if kind == "surrogate" and sample.settings.missing == "best_side":
        splits = [
            (rows, replace(split, surrogates=with_surrogates(sample, rows, split).surrogates))
            for rows, split in splits
        ]
    terms = surrogate_terms if kind == "surrogate" else decrease_terms
    totals = list(map(deferred_total, terms(sample, sample.table.X, splits)))
    return as_shares(totals) if kind == "share" else totals


def pruning_alpha(sample: Sample) -> Exact | None:
    """The α that the settings prune at, if any [prune.cp]."""
    cp = sample.settings.cp
    return sample.settings.ccp_alpha if cp is None else sample.pruning.risk(sample.rows) * cp


def pruning_step(fit: Fit) -> Step | None:
    """The step of the path that the settings prune to, if they prune."""
    return None if fit._alpha is None else fit.path.at(fit._alpha)


def fit_table(
    table: Table,
    settings: Settings,
    *,
    folds: Folds | None = None,
    seed: int = 0,
    stratify: bool = False,
    validation: Table | None = None,
    search: str = "fast",
    workers: Workers = SERIAL,
    like: str | None = None,
) -> Fit:
    if folds is not None and validation is not None:
        raise InputError("Give folds or a validation set, not both.")
    sample = Sample(table, settings)
    held_out: list[Rows] | Sample | None = None
    if folds is not None:
        held_out = held_out_rows(sample, folds, seed, stratify)
    elif validation is not None:
        held_out = sample.validation(validation)
    return Fit(sample, engine_named(search), held_out, workers, like)
