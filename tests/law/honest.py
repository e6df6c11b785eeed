"""The other half of the law: what an honest float program makes of the same tables is not wrong."""

import msgspec
import numpy as np

import refcart
from refcart.auditing.audit import audit_table
from refcart.conformance.protocol.messages import NoAnswer
from refcart.formats.documents import Problem
from refcart.formats.reading import read_problem
from refcart.libraries import defects_of
from tests.law.damage import CLASS_CRITERIA

SWEPT = (*CLASS_CRITERIA, "squared_error", "poisson", "second_order")


class Sweeper:
    """One-pass formulas on running sums, with every right side found by subtraction."""

    def __init__(self, case, precision):
        self.case, self.name = case, case.criterion
        w = (np.ones(len(case.y)) if case.weights is None else case.weights).astype(precision)
        y = case.y.astype(precision)
        if self.name in CLASS_CRITERIA:
            terms = [w * (y == k) for k in np.unique(y)]
        elif self.name == "second_order":
            names = ("base_score", "reg_lambda", "reg_alpha")
            base, self.l2, self.l1 = np.array([case.settings[name] for name in names], precision)
            terms = [w * (y - base), w * (y - base) ** 2]
        else:
            terms = [w * y, w * y * y if self.name == "squared_error" else _x_log(w * y, y)]
        self.terms, self.nodes = np.stack([w, *terms]), []
        rows = np.arange(len(y))
        self.grow(rows, self.terms.cumsum(axis=1)[:, -1], 0)

    def step(self, sums):
        return (sums[1] - np.clip(sums[1], -self.l1, self.l1)) / (sums[0] + self.l2)

    def loss(self, sums):
        weight, rest = sums[0], sums[1:]
        if self.name == "second_order":
            return rest[1] - self.step(sums) ** 2 * (weight + self.l2)
        if self.name == "squared_error":
            return rest[1] - rest[0] * (rest[0] / weight)
        if self.name == "poisson":
            return rest[1] - _x_log(rest[0], rest[0] / weight)
        if self.name == "gini":
            return weight - (rest * rest).sum(axis=0) / weight
        if self.name == "entropy":
            loss = _x_log(weight, weight) - _x_log(rest, rest).sum(axis=0)
            return loss / np.log(weight.dtype.type(2))
        return weight - rest.max(axis=0)

    def merit(self, left, right):
        if self.name != "twoing":
            return -self.loss(left) - self.loss(right)
        apart = np.abs(left[1:] / left[0] - right[1:] / right[0]).sum(axis=0)
        return left[0] * (right[0] / (left[0] + right[0])) * apart * apart

    def cuts(self, rows):
        least = self.case.settings.get("min_samples_leaf", 1)
        for column, cells in enumerate(self.case.X.T):
            order = rows[cells[rows].argsort(kind="stable")]
            sizes = np.flatnonzero(np.diff(cells[order])) + 1
            sizes = sizes[(sizes >= least) & (len(rows) - sizes >= least)]
            if self.name == "poisson":
                positive = (self.case.y[order] > 0).cumsum()
                sizes = sizes[(positive[sizes - 1] > 0) & (positive[sizes - 1] < positive[-1])]
            if len(sizes):
                running = self.terms[:, order].cumsum(axis=1)
                left = running[:, sizes - 1]
                right = running[:, -1:] - left
                merits = np.nan_to_num(self.merit(left, right), nan=-np.inf)
                k = merits.argmax()
                yield merits[k], column, np.split(order, [sizes[k]]), (left[:, k], right[:, k])

    def grow(self, rows, sums, depth):
        value = self.step(sums) if self.name == "second_order" else sums[1] / sums[0]
        if self.name in CLASS_CRITERIA:
            value = np.unique(self.case.y)[sums[1:].argmax()]
        impurity = self.loss(sums) / sums[0]
        numbers = {"weight": sums[0], "impurity": impurity, "value": value}
        node = {name: x.item() if np.isfinite(x) else str(x) for name, x in numbers.items()}
        self.nodes.append(node)
        if depth == self.case.settings["max_depth"] or not np.ptp(self.case.y[rows]):
            return
        if best := max(self.cuts(rows), key=lambda cut: cut[0], default=None):
            merit, column, parts, sides = best
            if self.name == "second_order" and merit + self.loss(sums) < 0:
                return
            threshold = float(self.case.X[[parts[0][-1], parts[1][0]], column].mean())
            node["split"] = {"column": column, "op": "<=", "threshold": threshold}
            for name, part, own in zip(("left", "right"), parts, sides, strict=True):
                node[name] = len(self.nodes)
                self.grow(part, own, depth + 1)


def _x_log(x, of):
    return x * np.log(np.where(of > 0, of, 1))


def sweeper_report(case, precision):
    settings = {name: each for name, each in case.settings.items() if name != "max_leaf_nodes"}
    with np.errstate(all="ignore"):
        nodes = Sweeper(case, precision).nodes
    dialect = {"arithmetic": precision, "target": precision}
    return refcart.audit(
        {"nodes": nodes}, case.X, case.y, case.weights, dialect=dialect, **settings
    )


def library_report(connection, case):
    """The audit of an adapter's whole answer; None if it does not take the case."""
    y = np.unique(case.y, return_inverse=True)[1] if case.criterion in CLASS_CRITERIA else case.y
    offered = connection.capabilities
    weights = case.weights if offered.has("weights") else None
    taken = ("criterion", *offered.settings)
    given = {
        "columns": [{"name": f"x{j}", "kind": "numeric"} for j in range(case.X.shape[1])],
        "X": case.X.tolist(),
        "y": y.tolist(),
        "weights": None if weights is None else weights.tolist(),
        "settings": {name: each for name, each in case.settings.items() if name in taken},
        "queries": [],
    }
    try:
        problem = offered.sendable(msgspec.convert(given, Problem))
        answer = connection.ask(problem)
    except NoAnswer:
        return None
    defects = defects_of(offered.handshake.name, offered.handshake.version)
    table = read_problem(problem)
    return audit_table(table, answer, problem.settings, offered.dialect, defects=defects)


def false_alarms(report):
    """A known defect is `wrong` by right."""
    found = report.noted if report else []
    return [each for each in found if each.verdict == "wrong" and not each.known]
