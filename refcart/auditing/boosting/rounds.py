"""A model's rounds in order, each with the margins that the earlier ones left [boost.rounds]."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from refcart.auditing.boosting.gradients import Margins, gradients
from refcart.auditing.boosting.training import Training
from refcart.formats.ensemble import UNIT_ROUNDOFF, Floats, Indices


class Round(NamedTuple):
    number: int
    margins: Margins
    leaves: dict[int, Indices]
    """For the index of each of its trees, the leaf that each row reaches."""
    starting_risks: Floats
    """For each output, the risk before the first round, per unit of weight [boost.harm]."""


def rounds(training: Training) -> Iterator[Round]:
    """Both ends of the margins are added up as the library does, which keeps them in order."""
    ensemble, width = training.ensemble, training.traits.arithmetic
    start, error = np.broadcast_to(training.start, training.y.shape), training.start_error
    if error:
        error += 2 * UNIT_ROUNDOFF[width] * float(abs(start).max())
    margins = Margins((start - error).astype(width), (start + error).astype(width))
    risks = np.nan_to_num([_risk(training, margins, output) for output in range(len(start))])
    for number, first in enumerate(range(0, len(ensemble.trees), ensemble.trees_per_round)):
        trees = dict(enumerate(ensemble.trees[first : first + ensemble.trees_per_round], first))
        leaves = {k: tree.leaves(training.X) for k, tree in trees.items()}
        yield Round(number, margins, leaves, risks)
        leaves_hold_start = not number and training.lone_root_values is not None
        margins = Margins(*(end * (not leaves_hold_start) for end in margins))
        with np.errstate(all="ignore"):
            for k, tree in trees.items():
                added = (tree.scale * tree.value[:, 0]).astype(width)[leaves[k]]
                for end in margins:
                    end[tree.output] += added


def round_of(training: Training, tree: int) -> Round:
    """The round that holds the tree with this index."""
    return next(islice(rounds(training), tree // training.ensemble.trees_per_round, None))


@np.errstate(all="ignore")
def _risk(training: Training, margins: Margins, output: int) -> float:
    own = gradients(training, margins, output, training.weights)
    S, W = own.S[own.W > 0], own.W[own.W > 0]
    risk = (W * (S / W - S.sum() / W.sum()) ** 2).sum()
    if np.ptp(y := training.y[output][training.weights > 0]) == 0:
        risk += (S**2 / W).sum() + W.sum() * y[0] ** 2  # With one target, its size is the scale.
    return float(risk / training.weights.sum())
