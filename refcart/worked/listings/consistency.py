"""Checking a listing's numbers against each other [listing.without-data]."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from refcart.auditing.bounds.intervals import Interval
from refcart.cart.criteria.priors import Costs
from refcart.cart.sample import Sample
from refcart.cart.tree import Summary
from refcart.errors import InputError
from refcart.exact import Number
from refcart.worked.claims import formulas
from refcart.worked.listings.assumptions import Assumptions
from refcart.worked.listings.cp_table import cp_results
from refcart.worked.listings.model import OPPOSITES, Listed, ListedCondition, ListedNode
from refcart.worked.listings.names import one_to_one
from refcart.worked.listings.printed_numbers import derived
from refcart.worked.listings.tree_numbers import tree_results
from refcart.worked.results import Result, about, compared, noted, statement, uncheckable
from refcart.worked.risk_tree import RiskTree
from refcart.worked.tables import table_of_counts

_MEAN_SQUARES = ("MSE", "impurity")
_STRANDED = "A row that lacks the split's column can stay behind at its node."
_UNWEIGHTED = (
    "This takes it that there are no weights or priors; if there are, set weighted = true."
)


def judge_alone(listed: Listed, assumed: Assumptions) -> tuple[list[Result], RiskTree | None]:
    """The results, and the tree's risks if the listing gives them."""
    results, tree, n = list[Result](), None, None
    if listed.nodes:
        if n := listed.nodes[0].n:
            may_strand = assumed.given.get("missing") == "surrogate"
            results += NodeSums(listed, assumed, may_strand).results()
        else:
            results += _labels_by_weight(listed, assumed.classes)
        results.append(about("why the leaves stop", uncheckable("It needs the rows.")))
        tree = printed_risks(listed, assumed)
    results += cp_results(listed, tree, int(n.value) if n else None, assumed.counts_rows)
    return [*results, *tree_results(listed, {}, [])], tree


def printed_risks(listed: Listed, assumed: Assumptions) -> RiskTree | None:
    """The nodes' risks, from their printed losses or else from the leaves' class weights."""
    root = listed.nodes[0]
    has_squares = assumed.settings.criterion == "squared_error" and not assumed.weighted
    if not root.n or not (root.loss or has_squares):
        return _risks_of_weights(listed, assumed)
    losses = list(filter(None, map(_printed_loss, listed.nodes)))
    if len(losses) < len(listed.nodes):
        return None
    spans = [loss.times(1 / root.n.value) for loss in losses]
    errors = [] if assumed.counts_rows else [span.high - span.middle for span in spans]
    return RiskTree([], listed.shape, [span.middle for span in spans], root.n.value, errors=errors)


def _risks_of_weights(listed: Listed, assumed: Assumptions) -> RiskTree | None:
    nodes = listed.nodes
    is_summary = nodes[0].weights and nodes[0].shares
    if is_summary and (not assumed.counts_rows or any(node.remaining for node in nodes)):
        return None
    counts = {
        index: [weight.value for weight in node.weights]
        for index, node in enumerate(nodes)
        if not node.children
    }
    if not all(any(each) and min(each) >= 0 for each in counts.values()):
        return None
    # The printed weights have the class weights in them already.
    settings = replace(assumed.settings, class_weight=None)
    tree = RiskTree.of_counts([], listed.shape, counts, None, settings)
    # Rounded weights make the path inexact, though no bound on its risks is worked out.
    is_rounded = any(count % 1 for each in counts.values() for count in each)
    return replace(tree, errors=[Fraction(0)] * len(nodes)) if is_rounded else tree


def conditions(listed: Listed) -> Iterator[Result]:
    """Two children's conditions are opposites, and a threshold lies between those above it."""
    paths: dict[int, list[ListedCondition]] = {}
    for node in (node for node in listed.nodes if node.children):
        above = paths.pop(id(node), [])
        left, right = (child.condition for child in node.children)
        assert left and right
        paths |= {id(node.children[0]): [*above, left], id(node.children[1]): [*above, right]}
        faults = [] if _opposite(left, right) else ["They are not each other's opposite."]
        faults += [f"No row is left after {c.text}." for c in above if _excludes(c, left)]
        result = Result(status="wrong" if faults else "exact", notes=tuple(faults))
        yield node.about("conditions", result, f"{left.text} | {right.text}")


def _opposite(left: ListedCondition, right: ListedCondition) -> bool:
    if left.column != right.column:
        return False
    if left.op == right.op == "=":
        return left.operand != right.operand
    return OPPOSITES[left.op] == right.op and left.operand == right.operand


def _excludes(earlier: ListedCondition, later: ListedCondition) -> bool:
    if earlier.column != later.column or not earlier.threshold or not later.threshold:
        return False
    first, second = earlier.threshold.interval, later.threshold.interval
    return bool(second.low > first.high if earlier.op[0] == "<" else second.high < first.low)


def _labels_by_weight(listed: Listed, classes: Sequence[str]) -> Iterator[Result]:
    """For a listing without n: each label must be the class with the most weight."""
    leaves = [node for node in listed.nodes if node.label and (node.weights or node.shares)]
    losses = [[each.interval.times(-1) for each in leaf.weights or leaf.shares] for leaf in leaves]
    indices = _class_indices(leaves, losses, classes)
    for leaf, own in zip(leaves, losses, strict=True):
        yield _label(leaf, own, indices)


def _cheapest(losses: Sequence[Interval]) -> list[int]:
    """The classes whose expected loss may be the least."""
    least = min(loss.high for loss in losses)
    return [k for k, loss in enumerate(losses) if loss.low <= least]


def _class_indices(
    nodes: Sequence[ListedNode], losses: Sequence[Sequence[Interval]], classes: Sequence[str]
) -> dict[str | None, int]:
    """The class order is not printed. Each label takes the index that most nodes give it."""
    labelled = [(node.label, own) for node, own in zip(nodes, losses, strict=True) if own]
    if classes and labelled:
        if len(classes) != (width := len(labelled[0][1])):
            raise InputError(f"classes must name the listing's {width} classes.")
        return {label: k for k, label in enumerate(classes)}
    votes: defaultdict[tuple[str | None, int], Fraction] = defaultdict(Fraction)
    for label, own in labelled:
        for k in (best := _cheapest(own)):
            votes[label, k] += Fraction(1, len(best))
    return one_to_one(sorted(votes, key=votes.__getitem__, reverse=True))


def _label(node: ListedNode, losses: Sequence[Interval], indices: dict[str | None, int]) -> Result:
    names, best = {k: label for label, k in indices.items()}, _cheapest(losses)
    truth = " or ".join(names.get(k) or f"the class in place {k + 1}" for k in best)
    return node.about("class", statement(indices.get(node.label) in best, truth), node.label)


class NodeSums:
    """The checks of nodes that each have their n, and their shares, class weights or mean.

    `may_strand` says that rows with a missing value may have stayed at an inner node.
    """

    def __init__(self, listed: Listed, assumed: Assumptions, may_strand: bool) -> None:
        self._may_strand, self._nodes = may_strand, listed.nodes
        self._settings = settings = assumed.settings
        self._weighted, self._classes = assumed.weighted, assumed.classes
        classes = len(listed.nodes[0].shares or listed.nodes[0].weights)
        if settings.loss and len(settings.loss) != classes:
            raise InputError(f"loss must be {classes} by {classes}, to suit the listing.")
        known = settings.loss or "loss" not in listed.unshown_keys
        self._costs = replace(Costs.plain(classes), loss=settings.loss) if known else None

    def results(self) -> Iterator[Result]:
        nodes = [node for node in self._nodes if node.n]
        losses = [self._expected_losses(node) if node.label else [] for node in nodes]
        indices = _class_indices(nodes, losses, self._classes)
        for node, own in zip(nodes, losses, strict=True):
            if node.shares:
                yield from self._shares(node)
            if own:
                yield _label(node, own, indices)
                if node.loss and not self._weighted:
                    yield self._errors(node, own)
            yield from self._other_numbers(node)
            if node.children and all(child.n for child in node.children):
                yield from self._against_children(node, *node.children)

    def _intervals(self, node: ListedNode) -> list[Interval]:
        """Each class's share. It is known exactly if only one whole number of rows gives it."""
        spans, n = [share.interval for share in node.shares], _n(node)
        for k, share in enumerate(node.shares if not self._weighted else ()):
            nearest = round(share.value * n) / n
            if share.unit * n < 1 and share.fit(nearest):
                spans[k] = Interval.around(nearest)
        if node.weights and not self._weighted:
            return [Interval.around(weight.value / n) for weight in node.weights]
        return spans or [weight.interval for weight in node.weights]

    def _other_numbers(self, node: ListedNode) -> Iterator[Result]:
        """The numbers that follow from its n and its class counts."""
        assert node.n
        spans, n = self._intervals(node), _n(node)
        exact: dict[str, Number] = {"n as a son": n}
        if not self._weighted:
            exact["P(node)"] = n / _n(self._nodes[0])
        if node.weights and not self._weighted:
            total = Interval.around(sum(weight.value for weight in node.weights))
            yield node.about("n against its class counts", derived(node.n, total, "Its counts"))
        is_counted = all(0 <= span.low == span.high for span in spans) and any(s.low for s in spans)
        if is_counted and node.other_numbers and self._costs and not self._weighted:
            table = table_of_counts([[span.low * n for span in spans]], None)
            sample = Sample(table, self._settings)
            own = Summary(sample, sample.rows)
            exact |= {"impurity": own.impurity, "expected loss": own.prune_risk}
            exact["deviance"] = formulas.deviance(sample, own.rows).value
        for what, printed in node.other_numbers:
            if what in exact:
                result = derived(printed, Interval.around(exact[what]), "Its rows and counts")
                yield node.about(what, result)

    def _expected_losses(self, node: ListedNode) -> list[Interval]:
        costs, spans = self._costs, self._intervals(node)
        if costs is None:
            return []
        if costs.loss is None:
            return [Interval.around(1).minus(span) for span in spans]
        return [
            _total(span.times(costs.of(k, label)) for k, span in enumerate(spans))
            for label in range(len(spans))
        ]

    def _shares(self, node: ListedNode) -> Iterator[Result]:
        n = _n(node)
        for k, share in enumerate(node.shares, 1):
            if not self._weighted and (node.weights or share.unit * n < 1):
                count = node.weights[k - 1].value if node.weights else round(share.value * n)
                result = compared(share, count / n)
                if not result.holds and not node.weights:
                    notes = (f"It is no whole number of rows out of {n}.", _UNWEIGHTED)
                    result = replace(result, exact=None, notes=notes)
                yield node.about(f"share {k}", result)
        spans = [share.interval for share in node.shares] if node.weights else self._intervals(node)
        total = _total(spans).meets(Interval.around(1))
        printed = " + ".join(share.text for share in node.shares)
        yield node.about("sum of shares", statement(total, "1"), printed)

    def _errors(self, node: ListedNode, losses: Sequence[Interval]) -> Result:
        assert node.loss
        least = Interval(min(loss.low for loss in losses), min(loss.high for loss in losses))
        advice = "If there is a loss matrix, give loss."
        return node.about(
            "loss", derived(node.loss, least.times(_n(node)), "Its rows and shares", advice)
        )

    def _against_children(
        self, node: ListedNode, left: ListedNode, right: ListedNode
    ) -> Iterator[Result]:
        assert node.n
        a, b = _n(left), _n(right)
        rounding = Fraction(1, 100) if any(size % 1 for size in (a, b, _n(node))) else 0
        remaining = node.remaining.value if node.remaining else 0
        rows = derived(node.n, Interval.around(a + b + remaining, rounding), "The children's rows")
        if a + b + remaining + 2 * rounding < _n(node):
            if self._may_strand:
                yield node.about("n", uncheckable(_STRANDED), node.n.text)
                return
            advice = f'{_STRANDED} If the data have gaps, set missing = "surrogate".'
            rows = noted(rows, advice)
        yield node.about("n", rows)
        if remaining:
            return
        for k, weights in enumerate(zip(node.weights, left.weights, right.weights, strict=True), 1):
            spans = [
                w.interval if self._weighted else Interval.around(w.value) for w in weights[1:]
            ]
            yield node.about(
                f"weight {k}", derived(weights[0], _total(spans), "The children's weights")
            )
        if node.loss and left.loss and right.loss and (self._weighted or node.shares):
            holds = left.loss.interval.plus(right.loss.interval).low <= node.loss.interval.high
            result = statement(
                holds, f"at least the children's {left.loss.text} + {right.loss.text}"
            )
            yield node.about("loss against its children's", result, node.loss.text)
        if self._weighted:
            return

        def mean(first: Interval, second: Interval) -> Interval:
            return first.times(a / (a + b)).plus(second.times(b / (a + b)))

        sums = {}
        pairs = zip(node.shares, self._intervals(left), self._intervals(right), strict=False)
        for k, (share, *spans) in enumerate(pairs, 1):
            sums[f"share {k} from its children"] = share, mean(*spans)
        if node.value and self._settings.criterion != "absolute_error":
            assert left.value and right.value
            first, second = left.value.interval, right.value.interval
            sums["mean"] = node.value, mean(first, second)
            losses = [_printed_loss(each) for each in (left, right)]
            if self._settings.criterion == "squared_error" and losses[0] and losses[1]:
                between = first.minus(second).squared().times(a * b / (a + b))
                total = _total([losses[0], losses[1], between])
                sums |= {"deviance": (node.loss, total)} if node.loss else {}
                means = (pair for pair in node.other_numbers if pair[0] in _MEAN_SQUARES)
                sums |= {what: (printed, total.times(1 / (a + b))) for what, printed in means}
        for what, (printed, span) in sums.items():
            yield node.about(what, derived(printed, span, "The children's numbers", _UNWEIGHTED))


def _printed_loss(node: ListedNode) -> Interval | None:
    """The node's printed loss or deviance; or else n times its mean squared error."""
    means = (printed.interval for what, printed in node.other_numbers if what in _MEAN_SQUARES)
    return node.loss.interval if node.loss else next((each.times(_n(node)) for each in means), None)


def _total(terms: Iterable[Interval]) -> Interval:
    return reduce(Interval.plus, terms)


def _n(node: ListedNode) -> Fraction:
    assert node.n is not None
    return node.n.value
