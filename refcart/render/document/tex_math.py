"""The plain notation of a formula as TeX, which LaTeX, MathJax and KaTeX all read."""

import re

_NUMBER = r"\d+(?:\.\d+)?"
_FUNCTIONS = {
    "log2": r"\log_2",
    "log10": r"\log_{10}",
    "ln": r"\ln",
    "max": r"\max",
    "min": r"\min",
}
_SIGNS = {
    "<=": r"\le ",
    ">=": r"\ge ",
    "≈": r"\approx ",
    "·": r"\cdot ",
    "*": " ",
    "²": "^2",
    "…": r"\dots ",
    "∞": r"\infty ",
    "Σ": r"\sum",
    "Δ": r"\Delta ",
    "α": r"\alpha",
    "η": r"\eta",
    "λ": r"\lambda",
    "π": r"\pi",
}
_TOKEN = re.compile(
    rf"""(?P<prime>')?_(?:\((?P<long>[^)]*)\)|(?P<short>[^\W_²]+))
    |(?P<word>log2|log10|[A-Za-z]{{2,}})
    |(?P<mantissa>{_NUMBER})e\+?(?P<power>-?\d+)
    |(?P<top>{_NUMBER})/(?P<bottom>{_NUMBER})
    |(?P<sign>{"|".join(map(re.escape, _SIGNS))})""",
    re.VERBOSE,
)


def tex_math(formula: str) -> str:
    text = re.sub(r"√\(((?:[^()]|\([^()]*\))*)\)", r"\\√{\1}", formula)
    text = _TOKEN.sub(_translated, text).replace("√", "sqrt")
    # Only innermost brackets grow, because a line cannot break between \left and \right.
    text = re.sub(r"\(([^()]*\\frac[^()]*)\)", _tall_brackets, text)
    text = re.sub(r"\|([^|]*)\|", r"\\left\\vert \1\\right\\vert ", text)
    return " ".join(text.split())


def _tall_brackets(match: re.Match[str]) -> str:
    return match[0] if match[1].count(r"\frac") > 4 else rf"\left({match[1]}\right)"


def _translated(match: re.Match[str]) -> str:
    if subscript := match["long"] or match["short"]:
        upright = subscript.isalpha() and len(subscript) > 1
        inside = rf"\mathrm{{{subscript}}}" if upright else tex_math(subscript)
        return f"_{{{inside}}}{match['prime'] or ''}"
    if word := match["word"]:
        return _FUNCTIONS.get(word, rf"\mathrm{{{word}}}")
    if match["power"]:
        return rf"{{{match['mantissa']} \times 10^{{{int(match['power'])}}}}}"
    if match["top"]:
        return rf"\frac{{{match['top']}}}{{{match['bottom']}}}"
    return _SIGNS[match["sign"]]
