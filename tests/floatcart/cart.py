"""The plain float CART: a request in, an answer out."""

from .growth import is_leaf, walk
from .measures import divided
from .pruning import Selection


class Cart(Selection):
    """CART as the spec has it, in doubles, with two-pass sums."""

    withholds = ()
    """Words that it leaves out of `settings` and `supports`."""

    def each_output(self, measure, rows):
        values = [measure(rows, output) for output in self.outputs]
        return values if self.several else values[0]

    def question_document(self, split):
        column = self.columns[split.column]
        if column["kind"] == "categorical":
            question = {"op": "in", "levels": split.levels, "right_levels": split.right_levels}
        elif column["kind"] == "ordered":
            places = range(len(column["levels"]))
            levels = [p for p in places if (p <= split.threshold) == (split.op == "<=")]
            question = {"op": "in", "levels": levels}
        else:
            question = {"op": split.op, "threshold": split.threshold}
        return {"column": split.column, **question}

    def split_document(self, split):
        document = self.question_document(split)
        if "missing" not in self.withholds:
            document["missing"] = split.missing
        if self.missing == "surrogate":
            document["surrogates"] = [
                self.question_document(s) | {"agreement": s.agreement, "adjusted": s.adjusted}
                for s in split.surrogates
            ]
        return document

    def numbers(self, node):
        numbers = {
            "n": len(node.rows),
            "weight": self.weight(node.rows),
            "value": self.each_output(self.value, node.rows),
            "impurity": self.impurity(node.rows),
            "risk": self.risk(node.rows),
        }
        if self.classifies:
            numbers["shares"] = self.each_output(self.shares, node.rows)
        return numbers

    def places(self, root, cut):
        return {node: place for place, node in enumerate(walk(root, cut))}

    def node_document(self, node, cut, places):
        if is_leaf(node, cut):
            return self.numbers(node)
        left, right = (places[child] for child in node.children)
        split = self.split_document(node.split)
        return {"split": split, "left": left, "right": right, **self.numbers(node)}

    def tree_document(self, root, cut):
        places = self.places(root, cut)
        return {"nodes": [self.node_document(node, cut, places) for node in places]}

    def path_document(self, steps):
        return [{"alpha": s.alpha, "leaves": s.leaves, "risk": s.risk} for s in steps]

    def decrease(self, node):
        return self.risk(node.rows) - sum(self.risk(child.rows) for child in node.children)

    def credits(self, node):
        if (self.dialect or {}).get("importance") != "surrogate":
            return [(node.split.column, self.decrease(node))]
        loss = node.split.gain * self.total
        stand_ins = [(s.column, loss * s.adjusted) for s in node.split.surrogates]
        return [(node.split.column, loss), *stand_ins]

    def importances(self, root, cut):
        totals = [0.0] * len(self.columns)
        for node in walk(root, cut):
            for column, credit in [] if is_leaf(node, cut) else self.credits(node):
                totals[column] += credit
        as_shares = (self.dialect or {}).get("importance", "share") == "share"
        return self.normalised(totals) if as_shares else totals

    def normalised(self, totals):
        return [divided(total, sum(totals)) if sum(totals) > 0 else 0.0 for total in totals]

    def read_query(self, cells):
        return self.read_cells(cells)

    def query_answers(self, root, cut, queries):
        places = self.places(root, cut)
        routes = [self.descend(root, cut, self.read_query(query)) for query in queries]
        answers = {
            "predictions": [self.each_output(self.value, route[-1].rows) for route in routes],
            "leaves": [places[route[-1]] for route in routes],
            "decision_paths": [[places[node] for node in route] for route in routes],
        }
        if self.classifies:
            answers["probabilities"] = [self.each_output(self.shares, r[-1].rows) for r in routes]
        return answers

    def fit(self, request):
        root = self.grow()
        steps = self.path(root)
        cut = self.asked_cut(root, steps)
        answer = {
            "tree": self.tree_document(root, cut),
            "path": self.path_document(steps),
            "importances": self.importances(root, cut),
        }
        if self.asked_alpha(steps) is not None:
            answer["unpruned"] = self.tree_document(root, frozenset())
        if request.get("folds"):
            answer["selection"] = self.selection(steps)
        if request.get("queries"):
            answer |= self.query_answers(root, cut, request["queries"])
        return answer


def declaring(**dialect):
    """The plain CART with these answers to the choice points."""
    return type("Declaring", (Cart,), {"dialect": dialect})
