"""Importances, in words: what each split gains, and the sum for each column."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from refcart.cart.criteria.symbols import factor, over, series
from refcart.cart.splits import Split
from refcart.exact import Number
from refcart.render import document as doc
from refcart.render.document import Block, Line, line, listed, verbatim
from refcart.render.text import counted
from refcart.render.working.formulas import Formulas
from refcart.worked.working.importances import Importances

_MOST_TIED = 3


def importance_blocks(found: Importances, formulas: Formulas, level: int) -> Iterator[Block]:
    yield doc.heading(level, "Importances")
    if not found.n_splits:
        yield doc.paragraph("The tree has no split, so every importance is 0.")
        return
    settings = formulas.settings
    pruned = settings.cp is not None or settings.ccp_alpha is not None
    yield doc.paragraph(
        f"Each split of the {'pruned' if pruned else 'grown'} tree credits its column with "
        f"$ΔR = R(t) - R(L) - R(R)$, where {formulas.node_risk}.",
        f" These are the greatest of {counted(found.n_splits, 'split')}."
        * (len(found.splits) < found.n_splits),
    )
    yield _splits(found, formulas)
    yield doc.paragraph(
        "A column's importance $I$ is the sum of its credits. Its share of the total is ",
        "scikit-learn's ",
        verbatim("feature_importances_"),
        "." if found.total else "; here every share is 0, as the total is.",
    )
    credits = [(each.split.column, each.risk_decrease) for each in found.splits]
    yield doc.Equations(
        [*_sums(found, found.decrease, credits, formulas), *_shares(found, formulas)]
    )
    yield from _ties(found, formulas)
    if found.surrogate is not None:
        yield from _by_surrogates(found, found.surrogate, formulas)


def _splits(found: Importances, formulas: Formulas) -> Block:
    brief = formulas.notation.brief
    return doc.table(
        {
            ">node": str(each.node),
            "split": formulas.condition(each.split),
            "$R(t)$": brief(each.risk),
            "$R(L)$": brief(each.left_risk),
            "$R(R)$": brief(each.right_risk),
            "$ΔR$": formulas.notation.both(each.risk_decrease),
        }
        for each in found.splits
    )


def _sums(
    found: Importances,
    totals: Sequence[Number],
    credits: Sequence[tuple[int, Number]],
    formulas: Formulas,
) -> Iterator[Line]:
    notation, columns = formulas.notation, formulas.columns
    for j, total in enumerate(totals):
        terms = [factor(notation.operand(credit)) for column, credit in credits if column == j]
        written = len(terms) > 1 and len(found.splits) == found.n_splits
        if total:
            sum_ = notation.equation("I", *[series(terms)] * written, value=total)
            yield line(sum_, ", for ", verbatim(columns[j].name))
    if unused := [
        verbatim(column.name) for column, x in zip(columns, totals, strict=True) if not x
    ]:
        yield line("$I = 0$, for ", listed(unused, " and ", 12))


def _shares(found: Importances, formulas: Formulas) -> Iterator[Line]:
    notation, columns = formulas.notation, formulas.columns
    terms = {j: notation.operand(each) for j, each in enumerate(found.decrease) if each}
    if terms:
        yield notation.equation(
            "total", series(list(map(factor, terms.values()))), value=found.total
        )
    for j, term in terms.items():
        share = over(term, notation.operand(found.total))
        yield line(
            notation.equation("share", share, value=found.share[j]),
            ", for ",
            verbatim(columns[j].name),
        )


def _ties(found: Importances, formulas: Formulas) -> Iterator[Block]:
    if found.tied_shares is None:
        yield doc.paragraph(
            "If splits tie, a program that takes another of them can get other importances."
        )
    elif found.tied_shares:
        yield doc.paragraph(
            "Some splits tie. A program that takes another of them is as right, and can get these "
            "shares, for example:"
        )
        others = enumerate(found.tied_shares[:_MOST_TIED], 1)
        trees = {"here": found.share} | {f"other tree {k}": shares for k, shares in others}
        yield doc.table(
            {"column": verbatim(column.name)}
            | {tree: formulas.notation.both(shares[j]) for tree, shares in trees.items()}
            for j, column in enumerate(formulas.columns)
            if any(shares[j] for shares in trees.values())
        )


def _by_surrogates(
    found: Importances, totals: Sequence[Number], formulas: Formulas
) -> Iterator[Block]:
    notation = formulas.notation
    yield doc.paragraph(
        f"rpart credits a split's column with $ΔR · {formulas.size}(root)$, on the rows that have "
        "that column. Each surrogate's column gets that too, times its adjusted agreement $adj$."
    )
    rows: list[tuple[str, Split, Fraction | None, Number]] = []
    for each in found.splits:
        rows.append((str(each.node), each.split, None, each.credit or Fraction(0)))
        rows += [("", other.split, other.adjusted, other.credit) for other in each.surrogates]
    cells = (
        {
            ">node": node,
            "split or surrogate": formulas.condition(split),
            "$adj$": "" if adjusted is None else notation.brief(adjusted),
            "credit": notation.both(credit),
        }
        for node, split, adjusted, credit in rows
    )
    yield doc.table(cells, marked=[bool(node) for node, *_ in rows])
    credits = [(split.column, credit) for _, split, _, credit in rows]
    yield doc.paragraph("The sums are rpart's ", verbatim("variable.importance"), ".")
    yield doc.Equations(list(_sums(found, totals, credits, formulas)))
