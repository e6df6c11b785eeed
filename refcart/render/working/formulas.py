"""Each criterion's formula, and the same with a node's numbers put in."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from refcart.cart.criteria.base import Criterion
from refcart.cart.criteria.symbols import factor, grouped, over, series
from refcart.cart.sample import Sample
from refcart.exact import Number, divide
from refcart.exact.logs import LOG_NAMES, Exact
from refcart.render.document.blocks import Line, line
from refcart.render.working.notation import Notation
from refcart.render.working.words import Words
from refcart.worked.working.candidates import Trial
from refcart.worked.working.measures import Classes, Measure, Numbers

_MOST_DEVIATIONS = 6
_OF_RPART = ("gini", "entropy", "squared_error")


@dataclass(frozen=True)
class Formulas:
    sample: Sample
    notation: Notation
    words: Words

    @property
    def r(self) -> str:
        """The symbol of the impurity."""
        return self.words.impurity(self.criterion)

    @property
    def prints_improve(self) -> bool:
        """rpart has these criteria, and its entropy is in nats."""
        in_nats = not self.criterion.uses_log_base or self.sample.settings.log_base == "e"
        return self.words.name == "rpart" and self.criterion.name in _OF_RPART and in_nats

    @cached_property
    def weighted(self) -> bool:
        """Whether any row has a weight other than 1."""
        sample = self.sample
        return bool((sample.weights[sample.rows] != 1 / sample.weight_unit).any())

    @property
    def total_weight(self) -> Fraction:
        return self.sample.total_weight * self.sample.weight_unit

    @property
    def has_costs(self) -> bool:
        return self.sample.settings.priors is not None or self.sample.settings.loss is not None

    @property
    def w(self) -> str:
        """The weight in a sum over rows, left out where it is always 1."""
        return "w " if self.weighted else ""

    @property
    def size(self) -> str:
        return "W" if self.weighted else "n"

    @property
    def criterion(self) -> type[Criterion]:
        return self.sample.criterion_class

    def by_losses(self, criterion: type[Criterion]) -> bool:
        """Whether r(t) is the least entry of a node's losses under a loss matrix [prior.loss]."""
        return criterion.counts_errors and self.sample.settings.loss is not None

    def definition(self, criterion: type[Criterion]) -> str:
        """r(t) in symbols."""
        if self.by_losses(criterion):
            return "min_j Σ_k q_k c_k L_(k,j) / Σ_k q_k c_k"
        return self._filled(criterion.formula)

    def _filled(self, formula: str) -> str:
        log = LOG_NAMES[self.sample.settings.log_base]
        return formula.format(w=self.w, size=self.size, log=log)

    def impurity(self, measure: Measure, of: str) -> Iterator[Line]:
        """The lines that lead to r(`of`)."""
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
        if not self.by_losses(self.criterion):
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
        return [self.definition(self.criterion), total]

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
        product = self._part_of(node.mass, self.total_weight, node.impurity)
        symbols = self.words.product("p(t)", f"{self.r}(t)")
        return self.notation.equation("R(t)", symbols, product, value=node.risk)

    def split(self, trial: Trial, node: Measure) -> Iterator[Line]:
        """From the children's impurities to the decrease."""
        assert trial.children is not None
        notation, divided = self.notation, trial.present or node
        if trial.present:
            yield from self.impurity(trial.present, "present")
        for child, symbol in zip(trial.children, "LR", strict=True):
            yield from self.impurity(child, symbol)
        yield from self.decrease(divided, trial.children, trial.split_impurity, trial.decrease)
        if divided.probability != 1:
            product = self._part_of(divided.mass, self.total_weight, trial.decrease)
            yield notation.equation("ΔR", product, value=trial.risk_decrease)
        if not self.criterion.merit_is_decrease:
            yield notation.equation("merit", self._merit(trial), value=trial.merit)
        if self.prints_improve:
            symbols, numbers, value = self.improve(trial, node)
            yield notation.equation("improve", symbols, numbers, value=value)

    def decrease(
        self, node: Measure, children: Sequence[Measure], weighted: Exact, decrease: Exact
    ) -> Iterator[Line]:
        """The `weighted` impurity of any number of children, and how far it is below the node's."""
        equation = self.notation.equation
        parts = [self._part_of(child.mass, node.mass, child.impurity) for child in children]
        yield equation(f"{self.r}_split", series(parts), value=weighted)
        before, after = map(self.notation.operand, (node.impurity, weighted))
        yield equation(self.words.decrease, f"{before} - {factor(after)}", value=decrease)

    def improve(self, trial: Trial, node: Measure) -> tuple[str, str, Number]:
        """What rpart prints for a split: in symbols, with the numbers put in, and its value."""
        operand, gain = self.notation.operand, trial.risk_decrease
        if self.criterion.task == "regression":
            return "ΔR / R(t)", over(operand(gain), operand(node.risk)), divide(gain, node.risk)
        numbers = f"{self.notation.amount(self.total_weight)} · {factor(operand(gain))}"
        return f"{self.size}(root) · ΔR", numbers, gain * self.total_weight

    def _part_of(self, part: Fraction, whole: Fraction, value: Exact) -> str:
        return f"{self.notation.share(part, whole)} · {factor(self.notation.operand(value))}"

    def _merit(self, trial: Trial) -> str:
        if not trial.left.classes or not trial.right.classes:
            return self.criterion.merit_formula
        written, share = self.sample.criteria[0].written_merit, self.notation.share
        pairs = zip(trial.left.classes, trial.right.classes, strict=True)
        merits = [written(a.altered, b.altered, self.total_weight, share) for a, b in pairs]
        return merits[0] if len(merits) == 1 else over(series(merits), str(len(merits)))
