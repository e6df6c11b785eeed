"""Blocks as a whole LaTeX document, for pdfLaTeX or XeLaTeX."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.cells import cell_len

from refcart.render import document as doc
from refcart.render.document import INDENT, Block, Line, TableBlock, formatted, plain
from refcart.render.document.tex_math import tex_math
from refcart.render.drawing import Drawing
from refcart.render.drawing.shapes import Box, Shape, sheet_of

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,array,booktabs,graphicx,iftex,lmodern,xcolor}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\lineskip}{4pt}
\setlength{\lineskiplimit}{3pt}
\renewcommand{\arraystretch}{1.3}
\newcommand{\step}[1]{{\everymath{\displaystyle}\leftskip=4em\noindent\hspace{-2em}#1\par}}
\newcommand{\fitted}[1]{\par\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}\par}
\iftutex
  \usepackage{fontspec}
\else
  \usepackage[T1]{fontenc}
\fi
"""

_COMPACT = r"""\renewcommand{\arraystretch}{1.2}
\renewcommand{\step}[1]{{\parskip=2pt\leftskip=4em\noindent\hspace{-2em}#1\par}}"""

# The first font of each list that is installed sets the labels in its scripts.
_FONTS = {
    "hangul": ["Noto Sans CJK KR", "Apple SD Gothic Neo", "Malgun Gothic"],
    "cjk": ["Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic"],
    "otherscript": ["DejaVu Sans Mono", "Menlo", "Consolas"],
}

_ESCAPES = {
    **{char: "\\" + char for char in "#$%&_{} "},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "…": r"\dots{}",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "≈": r"$\approx$",
    "·": r"$\cdot$",
    "√": r"$\surd$",
    # These would join with a neighbour into another sign.
    **{char: char + r"\kern0pt{}" for char in "-<>,"},
}
_PROSE = str.maketrans({char: _ESCAPES[char] for char in "#%&_{}…"} | {INDENT: r"\hspace*{1em}"})

_WIDEST_CELL = 44
_ROWS_PER_PAGE = 24
_LONGEST_UNBROKEN = 24

_USUAL_SCALE = 0.72
_MOST_WIDTH, _MOST_HEIGHT = 480, 420


def latex(blocks: Iterable[Block], compact: bool = False) -> str:
    body = "\n\n".join([*[_COMPACT] * compact, *map(_block, blocks)])
    foreign = sorted({char for char in body if not char.isascii()})
    engine = "xelatex" if any(map(_script, foreign)) else "pdflatex"
    return (
        f"% !TeX program = {engine}\n{_PREAMBLE}{_fonts(foreign)}"
        f"\\begin{{document}}\n\\raggedright\n\n{body}\n\n\\end{{document}}\n"
    )


def _fonts(foreign: Sequence[str]) -> str:
    """The preamble for non-ASCII characters.

    XeLaTeX finds a font for each script. pdfLaTeX prints the code of what it cannot set.
    """
    if not foreign:
        return ""
    scripts = sorted({script for char in foreign if (script := _script(char))})
    lines = [rf"\newcommand{{\{script}}}{{}}" for script in scripts] + [r"\iftutex"]
    for script in scripts:
        choice = ""
        for font in reversed(_FONTS[script]):
            use = rf"\renewcommand{{\{script}}}{{\fontspec{{{font}}}[Scale=0.9]}}"
            choice = f"%\n  \\IfFontExistsTF{{{font}}}{{{use}}}{{{choice}}}"
        lines.append(choice.removeprefix("%\n"))
    lines.append(r"\else")
    for char in foreign:
        code = f"{ord(char):04X}"
        lines.append(
            rf"  \ifcsname u8:\detokenize{{{char}}}\endcsname\else"
            rf"\DeclareUnicodeCharacter{{{code}}}{{[U+{code}]}}\fi"
        )
    return "\n".join([*lines, r"\fi", ""])


def _script(char: str) -> str | None:
    """The key of `_FONTS` that a character needs, or None if Latin Modern has it."""
    if ord(char) < 0x180 or char in _ESCAPES:
        return None
    if "HANGUL" in unicodedata.name(char, ""):
        return "hangul"
    return "cjk" if unicodedata.east_asian_width(char) in "WFH" else "otherscript"


def _block(block: Block) -> str:
    if isinstance(block, doc.Heading):
        return rf"\{'sub' * (block.level - 1)}section*{{{_line(block.text)}}}"
    if isinstance(block, doc.Paragraph):
        return _line(block.text)
    if isinstance(block, doc.Equations):
        return "\n".join(rf"\step{{{_line(each)}}}" for each in block.lines)
    if isinstance(block, Drawing):
        return _picture(block)
    return _table(block)


def _table(table: TableBlock) -> str:
    """Write a table in page-sized pieces. A longtable would line up only after a second run."""
    rows = [table.head, *table.rows]
    columns = "".join(
        r">{\raggedright\arraybackslash}p{20em}"
        if max(cell_len(plain(row[j])) for row in rows) > _WIDEST_CELL
        else {"<": "l", ">": "r"}[side]
        for j, side in enumerate(table.sides)
    )
    head, *body = (" & ".join(map(_line, row)) + r" \\" for row in rows)
    start = [rf"\fitted{{\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule"]
    return "\n".join(
        "\n".join([*start, *body[k : k + _ROWS_PER_PAGE], r"\bottomrule", r"\end{tabular}}"])
        for k in range(0, len(body), _ROWS_PER_PAGE)
    )


def _line(text: Line) -> str:
    return formatted(
        text,
        lambda prose: prose.translate(_PROSE).replace(' "', " ``").replace('"', "''"),
        lambda label: rf"\texttt{{{_escaped(label)}}}",
        lambda formula: f"${tex_math(formula)}$",
    )


def _escaped(text: str) -> str:
    """Write outside text so that it is no command, and has a font for its script."""
    between = r"\allowbreak{}" if cell_len(text) > _LONGEST_UNBROKEN else ""
    runs = []
    for script, chars in groupby(unicodedata.normalize("NFC", text), _script):
        escaped = between.join(_ESCAPES.get(char, char) for char in chars)
        runs.append(rf"{{\{script} {escaped}}}" if script else escaped)
    return "".join(runs)


def _picture(drawing: Drawing) -> str:
    """Draw a tree as a `picture`, which needs only the packages graphicx and xcolor."""
    width, height, shapes = sheet_of(drawing)
    scale = min(_USUAL_SCALE, _MOST_WIDTH / width, _MOST_HEIGHT / height)
    # Lengths are scaled here, since TeX has none beyond 16,383 points.
    lines = [rf"\centerline{{\sffamily\setlength{{\unitlength}}{{{scale:.4f}pt}}%"]
    lines.append(rf"\begin{{picture}}({width:.1f},{height:.1f})")
    lines += (_shape(shape, height, scale) for shape in shapes)
    return "\n".join([*lines, r"\end{picture}}"])


def _shape(shape: Shape, bottom: float, scale: float) -> str:
    if isinstance(shape, Box):
        x, y, width, height, fill = shape
        rule = rf"\rule{{{width * scale:.2f}pt}}{{{height * scale:.2f}pt}}"
        return rf"\put({x:.1f},{bottom - y - height:.1f}){{{_colour(fill)}{rule}}}"
    x, y, text, size, ink, bold = shape
    weight = r"\bfseries\boldmath " if bold else ""
    scaled = rf"\scalebox{{{size * scale / 10:.3f}}}{{{_colour(ink)}{weight}{_escaped(text)}}}"
    return rf"\put({x:.1f},{bottom - y - 0.35 * size:.1f}){{\makebox[0pt]{{{scaled}}}}}"


def _colour(colour: str) -> str:
    return rf"\color[HTML]{{{colour[1:].upper()}}}"
