"""The sentences in the report of a comparison."""

from refcart.comparing.difference_kinds import DifferingRow
from refcart.comparing.domain import InputDomain
from refcart.comparing.proof import Proof
from refcart.comparing.results import Kind
from refcart.formats.ensemble import Ensemble

_CAUSES: dict[Kind, str] = {
    "leaf values": "They give different values to the same rows.",
    "float32 input": "They send some rows of float32s different ways.",
    "double input": "They send some doubles different ways: those close to a threshold.",
    "missing values": "They treat missing values differently.",
    "labels": "They give the same probabilities, and different labels.",
}


def cause(kind: Kind, example: DifferingRow, proof: Proof | None) -> str:
    said = [_CAUSES[kind]]
    if proof and (count := proof.unlike(kind)):
        splits = sum(len(pair.one.inner) for pair in proof.pairs)
        leaves = splits + len(proof.pairs)
        of = f"{leaves:,} leaves" if kind == "leaf values" else f"{splits:,} splits"
        said.append(f"They differ so in {count:,} of {of}.")
    elif example.n_splits:
        said.append(f"Probes show it at {example.n_splits:,} split{'s' * (example.n_splits > 1)}.")
    if not example.run.differs[0]:
        said.append("On this row it is no more than the rounding of the sum could hide.")
    return " ".join(said)


def proved(proof: Proof, domain: InputDomain) -> str:
    inputs = [
        "float32s",
        *["doubles"] * domain.doubles,
        *["missing values"] * (domain.missing and not domain.never_missing),
    ]
    listed = " and ".join(filter(None, [", ".join(inputs[:-1]), inputs[-1]]))
    count = len(proof.pairs)
    return f"Every row of {listed}, in {count:,} pair{'s' * (count > 1)} of trees."


def probed(count: int, ensemble: Ensemble, name: str) -> str:
    splits = sum(len(tree.inner) for tree in ensemble.predicting)
    return f"{count:,} of the {splits:,} splits of {name}"


def rounding(gap: float, relabelled: int, is_tie: bool) -> str:
    said = f"Predictions differ by up to {gap:.2g}, which the declared precision explains."
    if relabelled:
        return f"{said} It breaks a tie between classes on {relabelled:,} of the given rows."
    return f"{said} It can break a tie between classes." if is_tie else said
