"""The known defects of mlpack."""

from refcart.auditing.defects.context import DefectContext, follows_from, is_about_search
from refcart.auditing.defects.labelling import Defect
from refcart.auditing.results.findings import Finding


def leaf_size(context: DefectContext, finding: Finding) -> bool:
    tree, index = context.where(finding)
    least = context.case.sample.least_child[0]
    return is_about_search(finding) and follows_from(tree, index, lambda cut: cut.right.n > least)


DEFECTS = {
    "mlpack-leaf-size": Defect(leaf_size),
}
