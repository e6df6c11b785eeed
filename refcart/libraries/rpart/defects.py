"""The known defects of rpart."""

from functools import partial

from refcart.auditing.defects.labelling import Defect, Model
from refcart.libraries.rpart import float_defects, node_defects, pruning_defects
from refcart.libraries.rpart.selection_defects import needs


def _either(in_tree: Model, in_folds: Model) -> Model:
    """A defect that can show in the tree or in cross-validation."""
    return lambda context, finding: in_tree(context, finding) or in_folds(context, finding)


DEFECTS = {
    "rpart-low-cp": Defect(pruning_defects.low_cp),
    "rpart-transposed-loss": Defect(partial(needs, "transposed")),
    "rpart-first-xerror": Defect(partial(needs, "first-row")),
    "rpart-fold-cp": Defect(partial(needs, "approximate")),
    "rpart-factor-surrogate": Defect(node_defects.factor_surrogate),
    "rpart-stranded-rows": Defect(_either(node_defects.stranded_rows, partial(needs, "stranded"))),
    "rpart-predict-majority": Defect(node_defects.predict_majority),
    "rpart-light-class": Defect(node_defects.light_class),
    "rpart-adjacent-doubles": Defect(float_defects.adjacent_doubles),
    "rpart-entropy-nan": Defect(_either(float_defects.negative_weight, partial(needs, "nan"))),
    "rpart-xstd-nan": Defect(float_defects.negative_variance),
    "rpart-zero-weight-surrogate": Defect(node_defects.zero_weight_surrogate),
    "rpart-zero-weight-level": Defect(node_defects.zero_weight_level),
    "rpart-ordered-midpoint": Defect(node_defects.ordered_midpoint),
}
