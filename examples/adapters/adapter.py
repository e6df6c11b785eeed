"""A small CART and its adapter. Put your own library in the place of `grow`.

refcart verify -- python adapter.py
"""

import json
import sys
from collections import Counter

HELLO = {
    "protocol": 1,
    "name": "tinycart",
    "version": "1.0",
    "criteria": ["gini", "squared_error"],
    "settings": ["max_depth", "min_samples_leaf"],
    "supports": ["predict"],
}


def value_and_loss(y, criterion):
    if criterion == "gini":
        counts = Counter(y)
        return max(counts, key=counts.get), len(y) - sum(c * c for c in counts.values()) / len(y)
    mean = sum(y) / len(y)
    return mean, sum((each - mean) ** 2 for each in y)


def cuts(X, rows, least):
    for column in range(len(X[0])):
        order = sorted(rows, key=lambda row: X[row][column])
        for k in range(least, len(order) - least + 1):
            low, high = X[order[k - 1]][column], X[order[k]][column]
            if low < high:
                middle = (low + high) / 2  # Between neighbouring doubles, this can be `high`.
                yield column, middle if middle < high else low, order[:k], order[k:]


def grow(X, y, criterion, max_depth=None, min_samples_leaf=1):
    def measure(rows):
        return value_and_loss([y[row] for row in rows], criterion)

    nodes, waiting = [], [(range(len(y)), 0)]
    for rows, depth in waiting:
        nodes.append(node := {"n": len(rows), "value": measure(rows)[0]})
        if depth == max_depth or len({y[row] for row in rows}) == 1:
            continue
        options = cuts(X, rows, min_samples_leaf)
        if best := min(options, key=lambda c: measure(c[2])[1] + measure(c[3])[1], default=None):
            column, threshold, left, right = best
            node["split"] = {"column": column, "op": "<=", "threshold": threshold}
            node["left"], node["right"] = len(waiting), len(waiting) + 1
            waiting += [(left, depth + 1), (right, depth + 1)]
    return nodes


def predict(nodes, row):
    node = nodes[0]
    while split := node.get("split"):
        node = nodes[node["left" if row[split["column"]] <= split["threshold"] else "right"]]
    return node["value"]


def reply(request):
    if request["op"] == "hello":
        return HELLO
    nodes = grow(request["X"], request["y"], **request["settings"])
    predictions = [predict(nodes, row) for row in request["queries"]]
    return {"id": request["id"], "tree": {"nodes": nodes}, "predictions": predictions}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(reply(json.loads(line))), flush=True)
