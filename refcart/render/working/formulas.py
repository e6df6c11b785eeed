"""Each criterion's formula, and the same with a node's numbers put in."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from refcart.cart.sample import Sample
from refcart.exact.logs import LOG_NAMES, Exact
from refcart.render.working.notation import Notation, factor, grouped, over, series
from refcart.render.working.page import Line, line
from refcart.worked.working.measures import Classes, Measure, Numbers
from refcart.worked.working.trials import Trial

_MOST_DEVIATIONS = 6


@dataclass(frozen=True)
class Formulas:
    sample: Sample
    notation: Notation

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

    def definition(self, criterion: str) -> str:
        """r(t) in symbols."""
        settings, w, size = self.sample.settings, self.w, self.size
        if criterion in ("misclassification", "twoing"):
            by_loss = "min_j Σ_k q_k c_k L_(k,j) / Σ_k q_k c_k"
            return "1 - max p_k" if settings.loss is None else by_loss
        return {
            "gini": "1 - Σ p_k²",
            "entropy": f"-Σ p_k {LOG_NAMES[settings.log_base]}(p_k)",
            "squared_error": f"Σ {w}(y - m)² / {size}",
            "absolute_error": f"Σ {w}|y - m| / {size}",
            "poisson": f"Σ {w}(y ln(y / m) - y + m) / {size}",
        }[criterion]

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
            yield equation(f"r{suffix}", *steps, value=output.impurity)
        if several:
            terms = [factor(self.notation.operand(each.impurity)) for each in measure.outputs]
            yield equation(f"r({of})", over(series(terms), str(len(terms))), value=measure.impurity)

    def masses(self, output: Classes) -> tuple[Fraction, ...]:
        """The class weights that the impurity is worked out from [prior.altered]."""
        by_errors = self.sample.settings.criterion in ("misclassification", "twoing")
        return output.with_priors if by_errors else output.altered

    def _of_classes(self, output: Classes) -> str:
        settings, masses = self.sample.settings, self.masses(output)
        total = sum(masses, Fraction(0))
        shares = [self.notation.share(mass, total) for mass in masses if mass]
        if settings.criterion == "gini":
            return "1 - " + series([f"{grouped(share)}²" for share in shares], " - ")
        if settings.criterion == "entropy":
            log = LOG_NAMES[settings.log_base]
            return "-" + series([f"({share}) {log}({share})" for share in shares], " - ")
        if settings.loss is None:
            return f"1 - max({series(shares, ', ')})" if len(shares) > 1 else f"1 - {shares[0]}"
        losses = series([self.notation.amount(loss) for loss in output.losses], ", ")
        return f"min({losses}) / {grouped(self.notation.amount(total))}"

    def _centre(self, symbol: str, measure: Measure, output: Numbers) -> Line:
        amount, equation = self.notation.amount, self.notation.equation
        if output.medians:
            low, high = output.medians
            middle = [over(f"{amount(low)} + {factor(amount(high))}", "2")] if low < high else []
            return equation(symbol, *middle, value=output.value)
        steps = [over(amount(output.total), amount(measure.weight))]
        if terms := self._terms(measure, output, "{y}"):
            steps.insert(0, over(terms, amount(measure.weight)))
        return equation(symbol, *(steps if measure.n > 1 else []), value=output.value)

    def _of_numbers(self, measure: Measure, output: Numbers) -> list[str]:
        if not output.impurity:
            return []
        amount, criterion = self.notation.amount, self.sample.settings.criterion
        weight, centre = amount(measure.weight), self.notation.operand(output.value)
        term = {
            "squared_error": f"({{y}} - {factor(centre)})²",
            "absolute_error": f"|{{y}} - {factor(centre)}|",
            # The terms -y + m of the deviance add up to nothing.
            "poisson": f"{{y}} ln({{y}} / {grouped(centre)})",
        }[criterion]
        total = over(amount(output.impurity * measure.weight), weight)
        terms = self._terms(measure, output, term)
        # Rounded targets that differ little would cancel the digits that are shown.
        spread = max(output.targets or [0]) - min(output.targets or [0])
        if terms and (self.notation.is_exact(terms) or 100 * spread > abs(output.value)):
            return [over(terms, weight), total]
        shortcut = (
            f"{amount(output.squares)} - {grouped(amount(output.total))}² / {grouped(weight)}"
        )
        if criterion == "squared_error" and self.notation.is_exact(shortcut):
            symbols = f"Σ {self.w}y² - (Σ {self.w}y)² / {self.size}"
            return [over(symbols, self.size), over(shortcut, weight), total]
        return [self.definition(criterion), total]

    def _terms(self, measure: Measure, output: Numbers, term: str) -> str | None:
        """The weighted sum of `term` written out, if the rows are few."""
        if measure.n > _MOST_DEVIATIONS or not output.targets or not measure.row_weights:
            return None
        amount, terms = self.notation.amount, []
        for y, weight in zip(output.targets, measure.row_weights, strict=True):
            text = "0" if "ln" in term and not y else term.format(y=factor(amount(y)))
            terms.append(f"{amount(weight)} · {text}" if self.weighted else text)
        return series(terms)

    def risk(self, node: Measure) -> Line:
        if node.probability == 1:
            return line("$R(t) = r(t)$, because $p(t) = 1$")
        product = self._part_of(node.mass, self.total_weight, node.impurity)
        return self.notation.equation("R(t)", "p(t) r(t)", product, value=node.risk)

    def split(self, trial: Trial, node: Measure) -> Iterator[Line]:
        """From the children's impurities to the decrease."""
        assert trial.children is not None
        notation, divided = self.notation, trial.present or node
        if trial.present:
            yield from self.impurity(trial.present, "present")
        for child, symbol in zip(trial.children, "LR", strict=True):
            yield from self.impurity(child, symbol)
        parts = [
            self._part_of(child.mass, divided.mass, child.impurity) for child in trial.children
        ]
        yield notation.equation("r_split", series(parts), value=trial.split_impurity)
        before, after = map(notation.operand, (divided.impurity, trial.split_impurity))
        yield notation.equation("Δr", f"{before} - {factor(after)}", value=trial.decrease)
        if divided.probability != 1:
            product = self._part_of(divided.mass, self.total_weight, trial.decrease)
            yield notation.equation("ΔR", product, value=trial.risk_decrease)
        if self.sample.settings.criterion == "twoing":
            pairs = zip(trial.left.classes or (), trial.right.classes or (), strict=True)
            merits = [self._twoing(left.altered, right.altered) for left, right in pairs]
            mean = merits[0] if len(merits) == 1 else over(series(merits), str(len(merits)))
            yield notation.equation("merit", mean, value=trial.merit)

    def _part_of(self, part: Fraction, whole: Fraction, value: Exact) -> str:
        return f"{self.notation.share(part, whole)} · {factor(self.notation.operand(value))}"

    def _twoing(self, left: tuple[Fraction, ...], right: tuple[Fraction, ...]) -> str:
        share = self.notation.share
        a, b = sum(left, Fraction(0)), sum(right, Fraction(0))
        gaps = [
            f"|{share(x, a)} - {share(y, b)}|" for x, y in zip(left, right, strict=True) if x or y
        ]
        weights = [share(a + b, self.total_weight), share(a, a + b), share(b, a + b), "1/4"]
        return f"{' · '.join(weights)} · ({series(gaps)})²"
