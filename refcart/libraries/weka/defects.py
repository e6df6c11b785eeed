"""The known defects of Weka."""

from refcart.auditing.defects.context import DefectContext
from refcart.auditing.defects.labelling import Defect
from refcart.auditing.results.findings import Finding
from refcart.libraries.shared_defects import rounded_midpoint


def adjacent_doubles(context: DefectContext, finding: Finding) -> bool:
    """If the best cut's midpoint rounds down, a child may be left empty, and the node a leaf."""
    if not context.case.dialect.min_gap_ulps:  # REPTree moves such a midpoint up.
        return False
    tree, index = context.where(finding)
    if finding.cause == "early-stop" and (best := tree.options(index).best()):
        gaps = (cut.yes for cut in best.candidates if isinstance(cut.yes, tuple))
        if any((lower + upper) / 2 == lower for lower, upper in gaps):
            return True
    return rounded_midpoint(context, finding)


DEFECTS = {"weka-adjacent-doubles": Defect(adjacent_doubles)}
