"""Choosing a tree, in words: the held-out risks, and the k-SE rule by squaring."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from refcart.cart.criteria.symbols import grouped, over
from refcart.exact import Number, SquareRoot, enclose
from refcart.exact.real import FIRST_BITS
from refcart.exact.sums import Deferred
from refcart.render import document as doc
from refcart.render.document import Block, Math, Part, line
from refcart.render.text import counted
from refcart.render.working.formulas import Formulas
from refcart.render.working.notation import Notation
from refcart.render.working.phrases import row_numbers
from refcart.render.working.pruning import subtree_shown, tree_cells
from refcart.worked.working import Working
from refcart.worked.working.pruning import Subtree
from refcart.worked.working.selection import Choice, HeldOutRisk

_MOST_TREES_BY_FOLD = 6


def selection_blocks(working: Working, choice: Choice, formulas: Formulas) -> Iterator[Block]:
    notation, risk = formulas.notation, risk_symbol(choice.n_folds)
    yield doc.heading(1, "Choosing a tree")
    yield from _method(choice, formulas, risk)
    if choice.folds:
        yield doc.paragraph("Each fold's part of $Σ w e$:")
        yield _folds(choice, notation)
    if len(choice.trees) < choice.length:
        yield doc.paragraph(
            f"Of {counted(choice.length, 'tree')}, these are the smallest, and those around the "
            "best and the chosen."
        )
    yield risks_table(choice, notation, risk)
    yield from _best(choice, notation, risk)
    yield from _rule(choice, notation, risk)
    yield from subtree_shown(working, choice.tree(choice.chosen).tree, "The chosen tree", formulas)


def risk_symbol(folds: int | None) -> str:
    return "R_val" if folds is None else "R_cv"


def _method(choice: Choice, formulas: Formulas, risk: str) -> Iterator[Block]:
    """Say how trees are scored [select.fold-trees] [select.validation] [select.loss]."""
    settings = formulas.settings
    how = "Each tree $T_j$ of the pruning path predicts the rows of the validation set."
    if choice.n_folds is not None:
        how = (
            f"The rows are put in {choice.n_folds:,} folds. For each fold, a tree is grown and "
            "pruned on the other rows. Its subtree at $α'_j = √(α_j α_(j+1))$ stands in for $T_j$, "
            "and predicts the rows of the fold."
        )
    prior = "q_y " if settings.priors is not None else ""
    error = "y - b - m" if settings.base_score else "y - m"
    loss = {
        "squared": f"$e = ({error})²$, for the prediction $m$",
        "absolute": f"$e = |{error}|$, for the prediction $m$",
        "zero_one": f"$e = {prior.strip() or 1}$ if its label is wrong, and 0 if it is right",
        "class_probability": f"$e = {prior}Σ_k (y_k - p_k)²$, where $y_k$ is 1 for its class and "
        "0 for the rest",
    }[settings.held_out_loss]
    if settings.held_out_loss == "zero_one" and settings.loss is not None:
        loss = f"$e = {prior}L_(y,m)$, for the label $m$"
    yield doc.paragraph(
        f"{how} A row's loss is {loss}",
        ", averaged over the outputs" * (len(formulas.targets) > 1),
        ". With each row's weight $w$, which is 1 unless given, and ",
        formulas.notation.stated("N = Σ w", choice.weight),
        ":",
    )
    yield doc.Equations(
        [line(f"${risk} = Σ w e / N$"), line(f"$SE² = (Σ w e² / N - {risk}²) / N$")]
    )


def _folds(choice: Choice, notation: Notation) -> Block:
    notable = (choice.best, choice.chosen, choice.chosen + 1)

    def row(fold: str, rows: Part, losses: Sequence[Fraction]) -> dict[str, Part]:
        return {">fold": fold, "held-out rows": rows} | {
            f">$T_{each.tree.index}$": notation.datum(loss)
            for each, loss in zip(choice.trees, losses, strict=True)
            if len(losses) <= _MOST_TREES_BY_FOLD or each.tree.index in notable
        }

    rows = (row(str(k), row_numbers(f.rows, 6), f.losses) for k, f in enumerate(choice.folds, 1))
    return doc.table([*rows, row("all", "", [each.loss for each in choice.trees])])


def risks_table(choice: Choice, notation: Notation, risk: str) -> doc.TableBlock:
    roles = {"best": choice.best, "chosen": choice.chosen}
    rows = [
        {
            **tree_cells(each.tree),
            "$α_j$": notation.brief(each.tree.alpha),
            "$α'_j$": _geometric_mean(each.tree, notation) if choice.n_folds else None,
            "$Σ w e$": notation.datum(each.loss),
            f"${risk}$": notation.both(each.risk),
            "$SE$": notation.decimal(root(each.se_squared)),
            "": " and ".join(role for role, j in roles.items() if j == each.tree.index),
        }
        for each in choice.trees
    ]
    return doc.table(rows, [bool(row[""]) for row in rows], optional=[["$α_j$"], ["$α'_j$"]])


def _geometric_mean(tree: Subtree, notation: Notation) -> Math:
    """α'_j, at which each fold's tree stands in for T_j."""
    if tree.next_alpha is None:
        return Math("∞")
    # The root of a product of logarithms has no type of its own, so it is rounded from bounds.
    bits = FIRST_BITS
    while True:
        ends = zip(enclose(tree.alpha, bits), enclose(tree.next_alpha, bits), strict=True)
        low, high = (notation.decimal(root(abs(a * b))) for a, b in ends)
        if low == high:
            return high
        bits *= 2


def root(square: Fraction | Deferred) -> Number:
    """The square root, as a Fraction if it is one."""
    if isinstance(square, Deferred):
        return square.root()
    root = SquareRoot(square)
    rational = root.as_fraction()
    return root if rational is None else rational


def _best(choice: Choice, notation: Notation, risk: str) -> Iterator[Block]:
    """Work the best tree's numbers [select.best] [select.risk] [select.standard-error]."""
    best, weight = choice.tree(choice.best), notation.amount(choice.weight)
    tied = any(not each.excess and each is not best for each in choice.trees)
    yield doc.paragraph(
        f"The best tree is $T_{choice.best}$: it has the least ${risk}$",
        ", and is the smallest of those that do." if tied else ".",
    )
    mean_square = over(notation.amount(best.squared_loss), weight)
    variance = over(f"{mean_square} - {grouped(notation.operand(best.risk))}²", weight)
    yield doc.Equations(
        [
            notation.equation(risk, over(notation.amount(best.loss), weight), value=best.risk),
            notation.equation("SE²", variance, value=best.se_squared),
            notation.equation("SE", value=root(best.se_squared)),
        ]
    )


def _rule(choice: Choice, notation: Notation, risk: str) -> Iterator[Block]:
    """Apply the k-SE rule [select.se-rule]."""
    chosen, k = choice.tree(choice.chosen), notation.amount(choice.se_rule)
    smaller = [each for each in choice.trees if each.tree.index > choice.best]
    if not smaller:
        yield doc.paragraph("No tree is smaller.")
    elif not choice.se_rule:
        yield doc.paragraph("With $k = 0$, the $k$-SE rule takes the best tree.")
    else:
        yield doc.paragraph(
            f"The $k$-SE rule takes the smallest tree whose excess $d = {risk} - {risk}(best)$ is "
            "at most $k · SE(best)$. Here ",
            notation.stated("k", choice.se_rule),
            ". Neither side is negative, so squaring settles it with no root: $d²$ must be at most",
        )
        product = f"{grouped(k)}² · {notation.operand(choice.tree(choice.best).se_squared)}"
        yield doc.Equations([notation.equation("k² SE²", product, value=choice.allowance_squared)])
        yield _comparisons(smaller, choice.chosen, notation)
    leaves = counted(chosen.tree.leaves, "leaf")
    yield doc.paragraph(f"So $T_{choice.chosen}$ is chosen, with {leaves}.")


def _comparisons(smaller: Sequence[HeldOutRisk], chosen: int, notation: Notation) -> Block:
    rows = (
        {
            **tree_cells(each.tree),
            "$d$": notation.brief(each.excess),
            "$d²$": notation.both(each.excess * each.excess),
            "$d² <= k² SE²$": "yes" if each.within else "no",
        }
        for each in smaller
    )
    return doc.table(rows, marked=[each.tree.index == chosen for each in smaller])
