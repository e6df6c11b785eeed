"""The opening of a solution: the data, the settings and the symbols."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from refcart.cart.criteria.base import ClassCriterion
from refcart.data.table import Column
from refcart.exact import exact_text
from refcart.exact.text import ending_decimal
from refcart.render import document as doc
from refcart.render.document import Block, Line, Part, line, listed, verbatim
from refcart.render.text import counted
from refcart.render.working.formulas import Formulas
from refcart.render.working.phrases import data_table

_MOST_ROWS_SHOWN = 30
_MOST_COLUMNS_SHOWN = 8


def problem_blocks(formulas: Formulas, with_rows: bool) -> Iterator[Block]:
    data = formulas.sample.table
    yield doc.heading(1, "The problem")
    yield doc.paragraph(task(formulas, with_kinds=True))
    width = len(data.columns) + len(data.targets)
    if with_rows and data.n_rows <= _MOST_ROWS_SHOWN and width <= _MOST_COLUMNS_SHOWN:
        yield _rows(formulas)
    yield doc.paragraph(
        settings(formulas), ". Every comparison is exact; $≈$ marks a number that is shown rounded."
    )
    yield from weights_and_costs(formulas)


def task(formulas: Formulas, with_kinds: bool) -> Line:
    data = formulas.sample.table
    named = (
        line(verbatim(column.name), f" ({column.kind})" * with_kinds) for column in data.columns
    )
    targets = listed((verbatim(target.name) for target in data.targets), " and ", 12)
    rows = counted(data.n_rows, "row")
    return line("Predict ", targets, " from ", listed(named, " and ", 12), f", on {rows}.")


def settings(formulas: Formulas) -> Line:
    given = formulas.settings.given().items()
    pairs = (line(verbatim(key), " = ", verbatim(_setting(value))) for key, value in given)
    return line("Settings: ", listed(pairs))


def weights_and_costs(formulas: Formulas) -> Iterator[Block]:
    if _shows_weights(formulas):
        yield _weights(formulas)
    yield from costs(formulas)


def _setting(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{label}={_setting(each)}" for label, each in value.items())
    if isinstance(value, tuple):
        return (";" if isinstance(value[0], tuple) else ",").join(map(_setting, value))
    return value if isinstance(value, str) else ending_decimal(value) or exact_text(value)


def _rows(formulas: Formulas) -> doc.TableBlock:
    sample, datum, data = formulas.sample, formulas.notation.datum, formulas.sample.table

    def shown(column: Column, cell: Fraction | float) -> Part:
        if cell != cell:
            return "(missing)"
        return verbatim(column.levels[int(cell)]) if column.levels else datum(Fraction(cell))

    columns = data.columns + data.targets
    pairs = zip(columns, [*data.X, *data.y], strict=True)
    cells = [[shown(column, cell) for cell in own.tolist()] for column, own in pairs]
    weights = [[datum(w * sample.weight_unit) for w in sample.weights]] * _shows_weights(formulas)
    return data_table(columns, *cells, *weights)


def _shows_weights(formulas: Formulas) -> bool:
    """Whether any row has a weight other than 1, counting the rows of weight 0."""
    return formulas.weighted or len(formulas.sample.rows) < formulas.sample.table.n_rows


def _weights(formulas: Formulas) -> Block:
    sample = formulas.sample
    parts: list[Part] = ["Each row has a weight $w$"]
    if sample.settings.class_weight == "balanced":
        parts.append(", which includes the factor $N / (K N_k)$ that balances the classes")
    elif sample.settings.class_weight is not None:
        parts.append(", which includes its class's factor")
    parts += [". In all, ", formulas.notation.stated("W(root)", sample.root_weight), "."]
    if dropped := sample.table.n_rows - len(sample.rows):
        parts.append(f" Rows of weight 0 count nowhere, which drops {counted(dropped, 'row')}.")
    return doc.paragraph(*parts)


def costs(formulas: Formulas) -> Iterator[Block]:
    """Show the priors and the loss matrix, if there are any."""
    if not formulas.has_costs:
        return
    sample, brief = formulas.sample, formulas.notation.brief
    assert isinstance(sample.criterion, ClassCriterion)
    costs, classes = sample.criterion.costs, [verbatim(k) for k in formulas.classes]
    weights = sample.class_weights(sample.tally(sample.rows))
    text = (
        f"Class $k$ has the prior $π_k$, and {'weight' if formulas.weighted else 'count'} $c_k$ in "
        f"a node. So that the root follows the priors, $c_k$ is multiplied by "
        f"$q_k = π_k {formulas.size}(root) / c_k(root)$."
    )
    if costs.loss:
        yield doc.paragraph("It costs $L_(k,j)$ to predict the class $j$ when the truth is $k$:")
        yield doc.TableBlock.of(
            ["truth", *(line("predict ", j) for j in classes)],
            "<" + ">" * len(classes),
            ([k, *map(brief, row)] for k, row in zip(classes, costs.loss, strict=True)),
        )
    alters = any(each.criterion_class.uses_altered_priors for each in (sample, sample.pruning))
    altered = costs.loss if alters else None
    if altered:
        text += (
            " Splits are judged under the altered priors, with the factor "
            "$a_k = q_k L_k / Σ_i π_i L_i$ in its place, where $L_k$ is the sum of row $k$."
        )
    yield doc.paragraph(text)
    yield doc.table(
        {
            "class": classes[k],
            ">$c_k(root)$": formulas.notation.datum(weight),
            ">$π_k$": brief(costs.factors[k] * weight / sample.root_weight),
            ">$q_k$": brief(costs.factors[k]),
            ">$L_k$": brief(sum(altered[k])) if altered else None,
            ">$a_k$": brief(costs.altered[k]) if altered else None,
        }
        for k, weight in enumerate(weights)
    )


def method(formulas: Formulas) -> Iterator[Block]:
    """Say how a node is measured, and how a split is judged."""
    criterion, words, r = formulas.criterion, formulas.words, formulas.r
    yield doc.paragraph(
        f"The impurity of a node $t$ is {formulas.defined}, where {formulas.symbols}. The node's "
        f"share of the root is $p(t)$, and its risk is {formulas.node_risk}. A split "
        'sends "yes" to the left child $L$ and "no" to the right child $R$, whose shares of the '
        "node are $p_L$ and $p_R$. The children's weighted impurity, and the "
        f"{words.decrease_noun}, are",
    )
    lines = [
        line(
            f"${r}_split = {words.product('p_L', f'{r}(L)')} + {words.product('p_R', f'{r}(R)')}$"
        ),
        line(f"${words.decrease} = {r}(t) - {r}_split$"),
        line(f"$ΔR = {words.product('p(t)', words.decrease)}$"),
    ]
    rule = f"The best split has the greatest {words.decrease_noun}."
    if not criterion.merit_is_decrease:
        lines.append(line(f"$merit = {criterion.merit_formula}$"))
        rule = "The best split has the greatest merit."
        rule += " Impurities and risks count errors." * criterion.counts_errors
        if criterion.uses_altered_priors and formulas.settings.loss is not None:
            rule += " In the merit, every share is by the altered priors."
    yield doc.Equations(lines)
    if len(formulas.targets) > 1:
        rule += " With several outputs, each is measured alone and the mean is taken."
    if words.name == "sklearn":
        rule += " scikit-learn calls $ΔR$ the weighted impurity decrease."
    yield doc.paragraph(rule)
