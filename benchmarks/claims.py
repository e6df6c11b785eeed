"""How often a spoilt number passes `refcart check` as `intermediate`.

Each correctly rounded number is moved by some units of its last digit, and checked again with the
earlier steps that its file prints. Run from the project's root: python benchmarks/claims.py
"""

import random
import re
import tomllib
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

import refcart
from refcart.exact import decimal_text

WORKED = Path(__file__).parents[1] / "examples" / "worked"
# The quantities whose printed values a formula can use.
STEPS = defaultdict(
    tuple,
    {
        "impurity": ("share", "altered_share"),
        "split_impurity": ("impurity",),
        "decrease": ("impurity", "split_impurity"),
        "risk_decrease": ("impurity", "altered_probability"),
        "gain_ratio": ("decrease", "split_information"),
        "sum_of_squares": ("mean",),
        "split_sum_of_squares": ("mean",),
    },
)
MOVES = {"1": [1], "2": [2], "3 to 9": range(3, 10), "10 to 99": range(10, 100)}


def rounded(value, places):
    return Decimal(decimal_text(value, 30)).quantize(Decimal(1).scaleb(-places))


def published():
    """Each decimal of the published examples: a file that opens with it, and its right value."""
    for path in sorted(WORKED.glob("*.toml")):
        if path.stem == "exercise":
            continue
        keys = tomllib.loads(path.read_text())
        keys.pop("listing", None)
        if "data" in keys:
            keys["data"] = str(WORKED / keys["data"])
        results = refcart.check(keys).claims if "claim" in keys else ()
        for place, result in enumerate(results):
            decimal = re.fullmatch(r"-?\d*\.(\d{1,6})", result.printed)
            if decimal and not isinstance(result.exact, str):
                own = keys["claim"][place]
                steps = [
                    each for each in keys["claim"] if each["quantity"] in STEPS[own["quantity"]]
                ]
                yield keys | {"claim": [own, *steps]}, rounded(result.exact, len(decimal[1]))


def generated(rng, count):
    """Impurities of random counts, each alone in its file, to 2, 3 or 4 places."""
    for _ in range(count):
        classes, children = rng.choice([2, 2, 3]), rng.choice([2, 2, 3])
        claim = {
            "quantity": rng.choice(["impurity", "split_impurity", "decrease"]),
            "criterion": rng.choice(["gini", "entropy"]),
            "log_base": 2,
            "counts": [[rng.randint(1, 12) for _ in range(classes)] for _ in range(children)],
            "printed": "0",
        }
        keys = {"claim": [claim]}
        yield keys, rounded(refcart.check(keys).claims[0].exact, rng.choice([2, 3, 4]))


def statuses(cases, moves, rng):
    found = Counter()
    for keys, right in cases:
        for sign in (-1, 1):
            spoilt = right + Decimal(sign * rng.choice(moves)).scaleb(right.as_tuple().exponent)
            claims = list(keys["claim"])
            claims[0] = claims[0] | {"printed": f"{spoilt:f}"}
            found[refcart.check(keys | {"claim": claims}).claims[0].status] += 1
    return found


def main():
    rng = random.Random(0)
    print("| Numbers | Last digits moved | Tried | `wrong` | `truncated` | `intermediate` |")
    print("|---|---|---|---|---|---|")
    for name, cases in ("published", list(published())), ("generated", list(generated(rng, 500))):
        for label, moves in MOVES.items():
            found = statuses(cases, moves, rng)
            shares = (found[key] / found.total() for key in ("wrong", "truncated", "intermediate"))
            cells = [name, label, f"{found.total():,}", *(f"{share:.1%}" for share in shares)]
            print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
