"""Similar requests in a row, to expose state that leaks from one fit to the next."""

from collections.abc import Iterator
from dataclasses import replace

from refcart.conformance.generators.case_data import CaseData, features_of

HISTORY = "protocol.history"


def successors(data: CaseData) -> Iterator[tuple[str, CaseData]]:
    """Cases that each differ from the one before in one named part [protocol.history].

    Only rows near the middle change, and sums stay the same, since a cache key may use either.
    """
    n, y = data.n_rows, data.targets[0]
    if data.weights:
        by_weight = sorted(range(n), key=y.__getitem__)
        weights = dict(zip(by_weight, sorted(data.weights), strict=True))
        yield "weights", (data := replace(data, weights=[weights[row] for row in range(n)]))
        yield "weights", (data := replace(data, weights=None))
    if len(data.settings) > 1:
        yield "settings", (data := replace(data, settings={"criterion": data.criterion}))
    # Exchanging two rows of different targets changes the tree, and keeps it small.
    middle, exchange = n // 2, list(range(n))
    other = min(range(n), key=lambda row: (y[row] == y[middle], abs(row - middle)))
    exchange[middle], exchange[other] = other, middle
    yield "values", (data := replace(data, features=data.take(exchange).features))
    yield "targets", (data := replace(data, targets=data.take(exchange).targets))
    yield "order of rows", (data := data.take(exchange))
    queries = data.queries and [row[::-1] for row in data.queries]
    yield (
        "order of columns",
        (data := replace(data, features=data.features[::-1], queries=queries)),
    )
    if n > 1:
        yield "number of rows", data.take(range(n - 1 - n // 8))


def unrelated(data: CaseData) -> CaseData:
    """A table of another shape, to displace whatever the library cached from the last one."""
    y = [0, 1, 1] if data.has_classes else [1.0, 2.0, 2.0]
    return CaseData(features_of([range(3)]), [y], {"criterion": data.criterion}, queries=[])
