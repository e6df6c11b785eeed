"""The known defects of mlpack."""

from refcart.auditing.defects.context import Tried
from refcart.auditing.defects.labelling import Defect
from refcart.auditing.node.options import NodeOptions
from refcart.libraries.shared_defects import skipped_cuts


def _tried(at: NodeOptions) -> Tried:
    """The search ends one cut early, so the right child needs one row more than was asked."""
    return lambda cut: cut.right.n > at.case.sample.least_child[0]


DEFECTS = {
    "mlpack-leaf-size": Defect(skipped_cuts(_tried)),
}
