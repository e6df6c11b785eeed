"""`refcart.explain`: the working of a fit, as a teacher would write it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from refcart.cart.fitting import Fit, fit_of
from refcart.errors import InputError
from refcart.render.document import Block
from refcart.render.document.handout import Handout
from refcart.render.working.formulas import Formulas
from refcart.render.working.given import given_tree
from refcart.render.working.importances import importance_blocks
from refcart.render.working.multiway import multiway_blocks
from refcart.render.working.nodes import growth_blocks
from refcart.render.working.notation import Notation, Words
from refcart.render.working.problem import problem_blocks
from refcart.render.working.pruning import pruning_blocks
from refcart.render.working.selection import selection_blocks
from refcart.render.working.short import short_form
from refcart.worked.checking import claims_keys
from refcart.worked.working import Working, checked_scope, one_or_more, work_out
from refcart.worked.working.document import given_document, working_document
from refcart.worked.working.given import work_out_given
from refcart.worked.working.scope import USUAL_STAGES, Scope

_MOST_DIGITS = 50


class Explanation(Handout):
    """A solution. It prints as text, and shows itself in a notebook."""

    def __init__(
        self,
        blocks: Callable[[], Iterable[Block]],
        document: Callable[[], dict[str, Any]],
        compact: bool,
    ) -> None:
        super().__init__("A worked solution", blocks, compact)
        self._document = document

    def to_dict(self) -> dict[str, Any]:
        """What `refcart explain --json` prints, in which every number is exact."""
        return self._document()


def explain(
    fit: Fit | str | os.PathLike[str] | Mapping[str, Any],
    *,
    stage: str | Iterable[str] | None = None,
    node: int | Iterable[int] | None = None,
    step: int | Iterable[int] | None = None,
    column: str | int | Iterable[str | int] | None = None,
    full: bool = False,
    digits: int = 6,
    short: bool = False,
    words: str | None = None,
    importances: bool = False,
    multiway: bool = False,
    where: str | Iterable[str] | None = None,
) -> Explanation:
    """All the working of a fit, abridged if the table is large and `full` is not set.

    `stage` is `grow`, `prune`, `select` or `importances`. `node` is an index in the grown tree, and
    `step` the k of the tree T_k to prune. Every candidate on a `column` is listed, at the root by
    default. `short` gives about a page. `words` is `book` (r, Δr), `course` (Gini, gain), `rpart`
    or `sklearn`; a fit that was made `like` a library has that library's by default.

    `importances` adds their working. `multiway` works one split with a child for each level, on
    the rows of `node` that meet the conditions in `where`.

    In place of a fit, a claims file or a mapping of its keys has its `tree` pruned.
    """
    if not isinstance(digits, int) or not 1 <= digits <= _MOST_DIGITS:
        raise InputError(f"digits must be a whole number from 1 to {_MOST_DIGITS}, not {digits!r}.")
    stages = one_or_more(stage) + ("multiway",) * bool(multiway)
    nodes, steps, columns, conditions = map(one_or_more, (node, step, column, where))
    asked = Scope(stages, nodes, steps, columns, full, conditions)
    if isinstance(fit := fit_of(fit), Fit):
        notation = Notation.for_tree(fit.unpruned, Words(words, fit.like), digits, short)
        working = work_out(fit, checked_scope(fit, asked, importances))
        formulas = Formulas(fit.sample, notation)
        blocks = partial(short_form if short else _long_form, working, formulas)
        return Explanation(blocks, partial(working_document, working), short)
    if not isinstance(fit, str | os.PathLike | Mapping):
        raise InputError(
            "explain takes what refcart.fit returns, or a claims file with a [tree], "
            f"not a {type(fit).__name__}."
        )
    if nodes or columns or conditions or importances or set(stages) - {"prune"}:
        raise InputError("A given [tree] is only pruned, so only a step of it can be picked.")
    keys, folder = claims_keys(fit)
    given = work_out_given(keys, folder, asked)
    blocks = partial(given_tree, given, digits, Words(words, keys.get("like")), short)
    return Explanation(blocks, partial(given_document, given), short)


def _long_form(working: Working, formulas: Formulas) -> Iterator[Block]:
    is_whole = set(USUAL_STAGES) <= set(working.scope.stages)
    yield from problem_blocks(formulas, with_rows=is_whole or working.multiway is not None)
    if working.multiway:
        yield from multiway_blocks(working.fit.unpruned, working.multiway, formulas, short=False)
    if working.growth:
        yield from growth_blocks(working, working.growth, formulas)
    if working.pruning:
        yield from pruning_blocks(working, working.pruning, formulas)
    if working.selection:
        yield from selection_blocks(working, working.selection, formulas)
    if working.importances:
        yield from importance_blocks(working.importances, formulas, level=1)
