"""Charts of the pruning path: cost against α, and held-out risk against size."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from refcart.cart.pruning.path import Path
from refcart.cart.pruning.selection import Selection
from refcart.render.drawing.colours import ACCENT, MAIN, PALETTE, QUIET
from refcart.render.pictures.canvas import floats, new_chart
from refcart.render.text import counted
from refcart.render.working.notation import Notation

_MOST_LINES = 6
_MOST_ON_A_LINEAR_AXIS = 30


def pruning_chart(path: Path, notation: Notation) -> Figure:
    """Each tree's cost is a line in α, and T(α) is the lowest [prune.subtree]."""
    figure, axes = new_chart("The cost of each tree", 5.2)
    alphas, risks = (
        floats(step.alpha for step in path),
        floats(map(path.step_risks.deferred, range(len(path)))),
    )
    end = alphas[-1] * 1.25 or 1.0
    corners = [risk + a * step.leaves for step, a, risk in zip(path, alphas, risks, strict=True)]
    for step, colour in zip(reversed(path[-_MOST_LINES:]), PALETTE, strict=False):
        risk = risks[step.index]
        start = notation.stated(f"$α_{{{step.index}}}$", step.alpha, 9).text
        label = f"$T_{{{step.index}}}$, {counted(step.leaves, 'leaf')}: from {start}"
        axes.plot([0, end], [risk, risk + end * step.leaves], color=colour, lw=1.2, label=label)
    least = [*corners, risks[-1] + end]
    axes.plot([*alphas, end], least, color="black", lw=5, alpha=0.25, label="the least cost")
    axes.plot(alphas, corners, "o", color="black", ms=4, clip_on=False)
    marked, last = {}, 2 * end
    for step in reversed(path[1:]):
        if last - alphas[step.index] > end / 20 < alphas[step.index]:
            last = alphas[step.index]
            marked[last] = f"$α_{{{step.index}}}$"
            axes.axvline(last, color=QUIET, lw=0.7, ls=":", zorder=0)
    # Inside the axes, a label would lie on the lines of the larger trees.
    top = axes.secondary_xaxis("top")
    top.set_ticks(list(marked), list(marked.values()))
    top.spines["top"].set_visible(False)
    axes.set(xlim=(0, end), ylim=(0, least[-1] * 1.2), xlabel="$α$")
    axes.set_ylabel(r"$R_α(T) = R(T) + α \cdot \mathrm{leaves}$")
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return figure


def selection_chart(path: Path, selection: Selection, notation: Notation) -> Figure:
    """Each tree's held-out risk against its size, with the k-SE limit [select.se-rule]."""
    how = "the validation set" if selection.folds is None else f"{selection.folds:,} folds"
    figure, axes = new_chart(f"Held-out risk on {how}, ± 1 SE")
    leaves = [step.leaves for step in path]
    risks, errors = map(floats, zip(*map(selection.risk_and_se, range(len(path))), strict=True))
    few = len(path) <= _MOST_ON_A_LINEAR_AXIS
    bars = {"capsize": 3, "ms": 4} if few else {"elinewidth": 0.3, "ms": 1.5}
    axes.errorbar(leaves, risks, errors, fmt="o-", color=MAIN, lw=1, **bars)
    best, chosen, k = selection.best, selection.chosen, selection.se_rule
    limit = risks[best] + floats([k])[0] * errors[best]
    axes.axhline(limit, color=QUIET, ls="--", lw=1, label=f"best + {notation.datum(k).text} SE")
    for j, role, marker, size in ((best, "best", "s", 8), (chosen, "chosen", "o", 14)):
        label = f"{role}: $T_{{{j}}}$, {counted(leaves[j], 'leaf')}"
        axes.plot(
            leaves[j], risks[j], marker, ms=size, mfc="none", mec=ACCENT, mew=1.6, label=label
        )
    if leaves[0] > _MOST_ON_A_LINEAR_AXIS:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,.0f}")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    symbol = "val" if selection.folds is None else "cv"
    axes.set(xlabel="leaves", ylabel=rf"$R_\mathrm{{{symbol}}}$")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure
