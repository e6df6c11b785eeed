"""The measure by which a baseline sees that a known failure got worse [protocol.baseline-worse].

Only the topmost wrong nodes count. Fixing one bug can add wrong nodes lower down, where the tree
now grows differently, but it does not make the topmost ones higher or costlier.
"""

from decimal import ROUND_CEILING, Context

from refcart.auditing.results.baseline import FirstWrong
from refcart.auditing.results.report import Report
from refcart.conformance.results.verification import FindingKind
from refcart.exact import enclose

_ROUNDING_UP = Context(prec=3, rounding=ROUND_CEILING)


def first_wrong(report: Report) -> tuple[FirstWrong | None, set[FindingKind]]:
    """The depth and the cost of the topmost wrong nodes, and the kinds of their findings.

    There is no measure below a tie, which the implementation may break either way.
    """
    at_nodes = [finding for finding in report.noted if finding.node is not None]
    wrong = [finding for finding in at_nodes if finding.verdict == "wrong"]
    depth = min((len(finding.path) for finding in wrong), default=0)
    is_tied = any(f.verdict == "tie" and len(f.path) < depth for f in at_nodes)
    if not wrong or is_tied or (depth and any(each.verdict == "tie" for each in report.groups)):
        return None, set()
    topmost = [finding for finding in wrong if len(finding.path) == depth]
    cost = sum(max(enclose(finding.cost or 0)[1], 0) for finding in topmost)
    rounded = _ROUNDING_UP.divide(cost.numerator, cost.denominator)
    return FirstWrong(depth=depth, cost=str(rounded)), set(map(FindingKind.of, topmost))
