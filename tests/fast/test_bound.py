"""Each estimate against the exact merit, and what the proofs of the bound assume."""

import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from refcart.cart.fast.cut_positions import CutPositions
from refcart.cart.fast.filter import estimated_gains, estimates_for
from refcart.cart.fast.layers import Lines
from refcart.cart.fast.rounding import MASS, rounded_targets, rounded_weights
from refcart.cart.fast.targets import Targets
from refcart.cart.growing.candidates import group, unlimited_candidates
from refcart.cart.sample import Sample
from refcart.cart.settings import Settings
from refcart.data.table import Column, Table
from refcart.exact import enclose
from tests.fast.tables import CLASS_CRITERIA, CRITERIA, NUMBERS, cells

pytestmark = pytest.mark.filterwarnings("error")


def one_node(criterion, kind, *, weighted, n=16):
    """Rows in the order of their only column, with targets and weights of one kind."""
    r, draw = random.Random(f"{criterion} {kind}"), NUMBERS[kind]
    target, y = Column("y"), [abs(draw(r)) for _ in range(n)]
    if criterion in CLASS_CRITERIA:
        target = Column("y", "categorical", tuple(range(r.choice([2, 3, 7]))))
        y = r.choices(target.levels, k=n)
    weights = cells([abs(draw(r)) or 1 for _ in y]) if weighted else None
    table = Table((Column("x"),), [cells(range(n))], (target,), [cells(y)], weights)
    sample = Sample(table, Settings(criterion=criterion))
    return sample, Targets(sample, sample.rows), Lines.of(sample).root()


def within_bound(sample, targets, layer, share=1):
    """Whether one factor takes each merit to within that share of the bound from its estimate."""
    estimates = estimates_for(targets, layer)
    everywhere = CutPositions(layer.nodes, np.ones(layer.nodes.total, dtype=bool))
    gains = estimated_gains(estimates, layer.order, None, everywhere)[0]
    error, least, most = Fraction(estimates[0].error(1)[0]) * share, [0], []
    for each in unlimited_candidates(sample, group(sample, sample.rows, 0)):
        gain = Fraction(gains[each.left.n - 1])
        low, high = enclose(sample.merit(each.left, each.right))
        if low > 0:
            least.append((gain - error) / low)
            most.append((gain + error) / high)
        elif abs(gain) > error:
            return False
    return not most or max(least) <= min(most)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_no_estimate_strays_past_the_bound(criterion, weighted):
    """[fast.bound] [fast.squares] [fast.logarithms] [fast.linear] [fast.twoing] [fast.medians]"""
    nodes = {kind: one_node(criterion, kind, weighted=weighted) for kind in NUMBERS}
    nodes["many rows"] = one_node(criterion, "rounded tenths", weighted=weighted, n=400)
    assert [kind for kind, node in nodes.items() if not within_bound(*node)] == []
    if weighted:
        assert not all(within_bound(*node, share=0) for node in nodes.values())


@pytest.mark.parametrize("kind", NUMBERS)
def test_rounded_weights_and_targets(kind):
    """[fast.weights] [fast.targets]"""
    sample, targets, layer = one_node("squared_error", kind, weighted=True)
    rounded = rounded_weights(targets, layer).tolist()
    # The factor is the code's to choose, but it takes the total to within n + 1 of the rounded one.
    factor = Fraction(sum(rounded), sample.total_weight)
    assert min(rounded) >= 1 and abs(sum(rounded) - MASS) < 2**29
    assert sum(abs(a - w * factor) for a, w in zip(rounded, sample.weights, strict=True)) <= 2 * 17
    (scaled,), shifted = rounded_targets(targets, layer, shift=True), sample.y - sample.y.min()
    exact = [Fraction(y, shifted.max()) for y in shifted]
    assert max(abs(Fraction(a) - y) for a, y in zip(scaled, exact, strict=True)) <= 4 * 2**-53


def test_numpys_logarithm_is_as_good_as_the_proofs_assume():
    r = np.random.default_rng(0)
    whole = np.floor(2 ** r.uniform(0, 51, 500))
    arguments = np.concatenate([whole, whole / 2**51, 1 - 2 ** r.uniform(-51, -1, 200)])
    with mpmath.workprec(120):
        for x, found in zip(arguments.tolist(), np.log(arguments).tolist(), strict=True):
            assert abs(mpmath.log(x) - found) <= 64 * np.spacing(abs(found))
