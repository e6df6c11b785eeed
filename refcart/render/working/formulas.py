"""Each criterion's formula, and the same with a node's numbers put in."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property

from refcart.cart.criteria.symbols import factor, grouped, over, series
from refcart.cart.sample import Sample
from refcart.cart.settings import OF_BOOSTING
from refcart.cart.splits import Side, Split
from refcart.exact import Number, divide
from refcart.exact.logs import LOG_NAMES, Exact
from refcart.render.document import Line, line
from refcart.render.working.notation import Notation
from refcart.render.working.phrases import condition
from refcart.worked.working.candidates import Trial
from refcart.worked.working.measures import Classes, Measure, Numbers
from refcart.worked.working.multiway import MultiwayTrial

_MOST_DEVIATIONS = 6
_RPART_CRITERIA = ("gini", "entropy", "squared_error")


class Formulas:
    def __init__(self, sample: Sample, notation: Notation) -> None:
        self.sample, self.settings, self.criterion = sample, sample.settings, sample.criterion_class
        self.columns, self.targets = sample.table.columns, sample.table.targets
        self.classes = self.targets[0].levels
        """The classes of the first output. A numeric target has none."""
        self.notation, self.words = notation, notation.words
        self.r = self.words.impurity(self.criterion)
        """The symbol of the impurity."""
        self._risk_product = self.words.product("p(t)", f"{self.r}(t)")
        self.node_risk = f"$R(t) = {self._risk_product}$"
        """The definition of the risk, for a sentence: `$R(t) = p(t) r(t)$`."""
        self.has_costs = self.settings.priors is not None or self.settings.loss is not None
        self._by_losses = self.criterion.counts_errors and self.settings.loss is not None
        """Whether r(t) is the least entry of a node's losses under a loss matrix [prior.loss]."""

    @property
    def pruning(self) -> "Formulas":
        """The formulas of the criterion that measures risk in pruning."""
        return Formulas(self.sample.pruning, self.notation)

    @property
    def prints_improve(self) -> bool:
        """Whether to show rpart's `improve`. rpart has three criteria, with entropy in nats."""
        in_nats = not self.criterion.uses_log_base or self.settings.log_base == "e"
        return self.words.name == "rpart" and self.criterion.name in _RPART_CRITERIA and in_nats

    @cached_property
    def weighted(self) -> bool:
        """Whether any row has a weight other than 1."""
        sample = self.sample
        return bool((sample.weights[sample.rows] != 1 / sample.weight_unit).any())

    @property
    def w(self) -> str:
        """The weight in a sum over rows, left out where it is always 1."""
        return "w " if self.weighted else ""

    @property
    def size(self) -> str:
        return "W" if self.weighted else "n"

    @property
    def _formula(self) -> str:
        if self._by_losses:
            return "min_j Σ_k q_k c_k L_(k,j) / Σ_k q_k c_k"
        return self._filled(self.criterion.formula)

    @property
    def defined(self) -> str:
        """The definition of the impurity, for a sentence: `$r(t) = 1 - Σ p_k²$`."""
        return f"${self.r}(t) = {self._formula}$"

    @property
    def symbols(self) -> str:
        """What the letters in the criterion's formula stand for."""
        settings, criterion = self.settings, self.criterion
        if settings.task == "regression":
            size = "$W$ its weight" if self.weighted else "$n$ the number of its rows"
            if criterion.is_penalised:
                letters = zip(OF_BOOSTING, "λαηb", strict=True)
                size += "".join(f"; ${letter}$ is {name}" for name, letter in letters)
            return f"$m$ is the node's {'weighted ' * self.weighted}{criterion.centre} and {size}"
        if self._by_losses:
            return "$j$ runs over the labels, and shares are those of $q_k c_k$"
        if self.has_costs:
            scale = "q_k" if settings.loss is None else "a_k"
            return f"$p_k$ is the share of class $k$, and all shares are those of ${scale} c_k$"
        return f"$p_k$ is the share of class $k$ in the node{', by weight' * self.weighted}"

    def condition(self, split: Split, side: Side = "left") -> Line:
        return condition(split, self.columns, side)

    def _filled(self, formula: str) -> str:
        log = LOG_NAMES[self.settings.log_base]
        return formula.format(w=self.w, size=self.size, log=log)

    def impurity(self, measure: Measure, of: str) -> Iterator[Line]:
        """The equations that lead to the impurity of the node whose symbol is `of`."""
        several, equation = len(measure.outputs) > 1, self.notation.equation
        for k, output in enumerate(measure.outputs, start=1):
            suffix = f"_{k}({of})" if several else f"({of})"
            if isinstance(output, Classes):
                steps = [self._of_classes(output)]
            else:
                yield self._centre(f"m{suffix}", measure, output)
                steps = self._of_numbers(measure, output)
            yield equation(f"{self.r}{suffix}", *steps, value=output.impurity)
        if several:
            terms = [factor(self.notation.operand(each.impurity)) for each in measure.outputs]
            mean = over(series(terms), str(len(terms)))
            yield equation(f"{self.r}({of})", mean, value=measure.impurity)

    def masses(self, output: Classes) -> tuple[Fraction, ...]:
        """The class weights that the impurity is worked out from [prior.altered]."""
        return output.with_priors if self.criterion.counts_errors else output.altered

    def _of_classes(self, output: Classes) -> str:
        masses = self.masses(output)
        total = sum(masses, Fraction(0))
        if not self._by_losses:
            shares = [self.notation.share(mass, total) for mass in masses if mass]
            return self._filled(self.sample.criteria[0].written_with(shares))
        losses = series([self.notation.amount(loss) for loss in output.losses], ", ")
        return f"min({losses}) / {grouped(self.notation.amount(total))}"

    def _centre(self, symbol: str, measure: Measure, output: Numbers) -> Line:
        amount, equation = self.notation.amount, self.notation.equation
        if output.medians:
            low, high = output.medians
            middle = [over(f"{amount(low)} + {factor(amount(high))}", "2")] if low < high else []
            return equation(symbol, *middle, value=output.value)
        if self.criterion.centre != "mean":
            return equation(symbol, value=output.value)
        steps = [over(amount(output.total), amount(measure.weight))]
        if terms := self._terms(measure, output, str):
            steps.insert(0, over(terms, amount(measure.weight)))
        return equation(symbol, *(steps if measure.n > 1 else []), value=output.value)

    def _of_numbers(self, measure: Measure, output: Numbers) -> list[str]:
        if not output.impurity:
            return []
        amount, criterion = self.notation.amount, self.sample.criteria[0]
        weight, centre = amount(measure.weight), self.notation.operand(output.value)
        total = over(amount(output.impurity * measure.weight), weight)
        terms = self._terms(measure, output, lambda y: criterion.written_term(y, centre))
        # Rounded targets that differ little would cancel the digits that are shown.
        spread = max(output.targets or [0]) - min(output.targets or [0])
        if terms and (self.notation.is_exact(terms) or 100 * spread > abs(output.value)):
            return [over(terms, weight), total]
        shortcut = (
            f"{amount(output.squares)} - {grouped(amount(output.total))}² / {grouped(weight)}"
        )
        if criterion.form == "squares" and self.notation.is_exact(shortcut):
            symbols = f"Σ {self.w}y² - (Σ {self.w}y)² / {self.size}"
            return [over(symbols, self.size), over(shortcut, weight), total]
        return [self._formula, total]

    def _terms(
        self, measure: Measure, output: Numbers, term: Callable[[str], str | None]
    ) -> str | None:
        """The weighted sum of `term` written out, if the rows are few."""
        if measure.n > _MOST_DEVIATIONS or not output.targets or not measure.row_weights:
            return None
        amount, terms = self.notation.amount, []
        for y, weight in zip(output.targets, measure.row_weights, strict=True):
            if (text := term(factor(amount(y)))) is None:
                return None
            terms.append(f"{amount(weight)} · {text}" if self.weighted else text)
        return series(terms)

    def risk(self, node: Measure) -> Line:
        if node.probability == 1:
            return line(f"$R(t) = {self.r}(t)$, because $p(t) = 1$")
        product = self._part_of(node.mass, self.sample.root_weight, node.impurity)
        return self.notation.equation("R(t)", self._risk_product, product, value=node.risk)

    def split(self, trial: Trial, node: Measure) -> Iterator[Line]:
        """The equations from the children's impurities to the split's decrease."""
        notation, divided = self.notation, trial.present or node
        yield from self.decrease(trial, node, "LR")
        if divided.probability != 1:
            product = self._part_of(divided.mass, self.sample.root_weight, trial.decrease)
            yield notation.equation("ΔR", product, value=trial.risk_decrease)
        if not self.criterion.merit_is_decrease:
            yield notation.equation("merit", self._merit(trial), value=trial.merit)
        if self.prints_improve:
            symbols, numbers, value = self.improve(trial, node)
            yield notation.equation("improve", symbols, numbers, value=value)

    def decrease(
        self, trial: Trial | MultiwayTrial, node: Measure, symbols: Iterable[str]
    ) -> Iterator[Line]:
        """The equations for each child's impurity, for their weighted sum, and for the decrease."""
        equation, divided, parts = self.notation.equation, trial.present or node, []
        if trial.present:
            yield from self.impurity(trial.present, "present")
        for child, symbol in zip(trial.children or (), symbols, strict=True):
            yield from self.impurity(child, symbol)
            parts.append(self._part_of(child.mass, divided.mass, child.impurity))
        yield equation(f"{self.r}_split", series(parts), value=trial.split_impurity)
        before, after = map(self.notation.operand, (divided.impurity, trial.split_impurity))
        yield equation(self.words.decrease, f"{before} - {factor(after)}", value=trial.decrease)

    def improve(self, trial: Trial, node: Measure) -> tuple[str, str, Number]:
        """What rpart prints for a split: in symbols, with the numbers put in, and its value."""
        operand, gain = self.notation.operand, trial.risk_decrease
        if self.criterion.task == "regression":
            return "ΔR / R(t)", over(operand(gain), operand(node.risk)), divide(gain, node.risk)
        numbers = f"{self.notation.amount(self.sample.root_weight)} · {factor(operand(gain))}"
        return f"{self.size}(root) · ΔR", numbers, gain * self.sample.root_weight

    def _part_of(self, part: Fraction, whole: Fraction, value: Exact) -> str:
        return f"{self.notation.share(part, whole)} · {factor(self.notation.operand(value))}"

    def _merit(self, trial: Trial) -> str:
        if not trial.left.classes or not trial.right.classes:
            return self.criterion.merit_formula
        written, share = self.sample.criteria[0].written_merit, self.notation.share
        pairs = zip(trial.left.classes, trial.right.classes, strict=True)
        merits = [written(a.altered, b.altered, self.sample.root_weight, share) for a, b in pairs]
        return merits[0] if len(merits) == 1 else over(series(merits), str(len(merits)))
