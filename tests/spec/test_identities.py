"""SymPy proves the identities that the code relies on.

Sums over rows are linear, so an identity in a node's sums holds for any number of rows.
"""

import pytest
from sympy import (
    Abs,
    Matrix,
    Rational,
    cancel,
    expand,
    expand_log,
    hessian,
    log,
    numer,
    symbols,
    together,
)

w, m, y = symbols("w m y", positive=True)
WL, WR, SL, SR, QL, QR = symbols("W_L W_R S_L S_R Q_L Q_R", positive=True)
CLASSES = [2, 3, 4]


def is_zero(expression):
    return expand(numer(together(expand_log(expression, force=True)))) == 0


def squares_about(centre, W, S, Q):
    """Σ w (y - centre)², from W = Σ w, S = Σ w y and Q = Σ w y²."""
    row = expand(w * (y - m) ** 2).as_poly(y)
    terms = zip(row.all_coeffs(), (Q, S, W), strict=True)
    return sum(coefficient / w * total for coefficient, total in terms).subs(m, centre)


def squared_loss(W, S, Q):
    return squares_about(S / W, W, S, Q)


def gini_loss(counts):
    return sum(counts) * (1 - sum((count / sum(counts)) ** 2 for count in counts))


def test_the_mean_minimises_squared_error():
    """[node.mean]"""
    excess = squares_about(m, WL, SL, QL) - squared_loss(WL, SL, QL)
    assert is_zero(excess - WL * (m - SL / WL) ** 2)


def test_total_is_within_plus_between():
    """[impurity.squared-error]"""
    mean = (SL + SR) / (WL + WR)
    within = squared_loss(WL, SL, QL) + squared_loss(WR, SR, QR)
    between = WL * (SL / WL - mean) ** 2 + WR * (SR / WR - mean) ** 2
    assert is_zero(squared_loss(WL + WR, SL + SR, QL + QR) - within - between)
    assert is_zero(between - WL * WR / (WL + WR) * (SL / WL - SR / WR) ** 2)


def test_the_score_form_of_squared_error():
    """[split.optimal]: Q is the same for every split, and a shift of y changes no loss."""
    assert is_zero(squared_loss(WL, SL, QL) - (QL - SL**2 / WL))
    shift = symbols("shift")
    shifted = squared_loss(WL, SL - shift * WL, squares_about(shift, WL, SL, QL))
    assert is_zero(shifted - squared_loss(WL, SL, QL))


@pytest.mark.parametrize("classes", CLASSES)
def test_the_score_form_of_gini(classes):
    """[impurity.gini]: it is also the squared error of the class indicators."""
    counts = symbols(f"c:{classes}", positive=True)
    total = sum(counts)
    assert is_zero(gini_loss(counts) - (total - sum(c**2 for c in counts) / total))
    assert is_zero(gini_loss(counts) - sum(squared_loss(total, c, c) for c in counts))


@pytest.mark.parametrize("classes", CLASSES)
def test_the_score_form_of_entropy(classes):
    """[impurity.entropy]"""
    counts = symbols(f"c:{classes}", positive=True)
    total = sum(counts)
    loss = -total * sum(c / total * log(c / total) for c in counts)
    assert is_zero(loss - (total * log(total) - sum(c * log(c) for c in counts)))


def test_the_score_form_of_poisson_deviance():
    """[impurity.poisson]: the terms m - y cancel, and a unit of y only scales the loss."""
    ys, ws = symbols("y:3", positive=True), symbols("w:3", positive=True)
    rows = list(zip(ys, ws, strict=True))
    S, W = sum(a * b for a, b in rows), sum(ws)
    mean = m * S / W
    loss = sum(b * (m * a * log(m * a / mean) - m * a + mean) for a, b in rows)
    assert is_zero(loss - m * (sum(b * a * log(a) for a, b in rows) - S * log(S) + S * log(W)))


def test_the_integer_form_of_twoing():
    """[impurity.twoing]: each class's term scales by a·b, which leaves the factor below."""
    x, z, spread = symbols("x z spread", positive=True)
    assert is_zero(Abs(cancel(x / WL - z / WR)) * WL * WR - Abs(x * WR - z * WL))
    total = WL + WR
    merit = total * (WL / total) * (WR / total) / 4 * (spread / (WL * WR)) ** 2
    assert is_zero(merit - spread**2 / (4 * WL * WR * total))


def test_twoing_is_half_the_gini_decrease_for_two_classes():
    a, b, c, d = symbols("a b c d", positive=True)
    decrease = gini_loss([a + c, b + d]) - gini_loss([a, b]) - gini_loss([c, d])
    merit = (a + b) * (c + d) / (a + b + c + d) / 4 * (2 * (a / (a + b) - c / (c + d))) ** 2
    assert is_zero(merit - decrease / 2)


@pytest.mark.parametrize(
    ("score", "curvature"),
    [
        (SL**2 / WL, 2 / WL),
        (SL * log(SL / WL), 1 / SL),
        ((SL**2 + (WL - SL) ** 2) / WL, 4 / WL),
        (SL * log(SL / WL) + (WL - SL) * log(1 - SL / WL), WL / (SL * (WL - SL))),
    ],
    ids=["squared_error", "poisson", "gini", "entropy"],
)
def test_a_score_is_convex_and_flat_only_along_its_key(score, curvature):
    """[split.sorted-levels]: the Hessian is a positive multiple of v vᵀ, for v = (1, -S/W)."""
    v = Matrix([1, -SL / WL])
    assert all(map(is_zero, hessian(score, (SL, WL)) - curvature * v * v.T))


@pytest.mark.parametrize("classes", CLASSES)
def test_the_class_probability_loss_from_the_sum_of_squared_shares(classes):
    """[select.loss]"""
    p = symbols(f"p:{classes}")
    loss = sum((int(k == 0) - share) ** 2 for k, share in enumerate(p))
    assert is_zero(loss - (1 - 2 * p[0] + sum(share**2 for share in p)))


def test_altered_priors_keep_the_weight_of_the_root():
    """[prior.altered]"""
    counts, priors, stakes = (symbols(f"{name}:3", positive=True) for name in ("c", "pi", "L"))
    scale = sum(p * stake for p, stake in zip(priors, stakes, strict=True))
    altered = [priors[k] * sum(counts) / counts[k] * stakes[k] / scale for k in range(3)]
    assert is_zero(sum(a * c for a, c in zip(altered, counts, strict=True)) - sum(counts))


def test_pruning_pays_exactly_from_the_link_strength_up():
    """[prune.link-strength]"""
    risk, branch, leaves, alpha = symbols("R R_T leaves alpha")
    strength = (risk - branch) / (leaves - 1)
    saving = (branch + alpha * leaves) - (risk + alpha)
    assert is_zero(saving - (leaves - 1) * (alpha - strength))


def test_a_false_identity_is_not_proved():
    assert not is_zero(squared_loss(WL, SL, QL) - (QL - Rational(1, 2) * SL**2 / WL))
