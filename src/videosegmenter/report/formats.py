"""Tables as text for people, CSV and LaTeX. Names stay text in each."""

from typing import Any

import pandas as pd

_LATEX = {ord(sign): rf"\{sign}" for sign in "&%$#_{}"} | {
    ord("\\"): r"\textbackslash{}",
    ord("~"): r"\textasciitilde{}",
    ord("^"): r"\textasciicircum{}",
    ord("<"): r"\textless{}",
    ord(">"): r"\textgreater{}",
    ord("|"): r"\textbar{}",
    ord("["): "{[}",  # at a line's start, these two would be read as part of the line break before
    ord("*"): "{*}",
    ord("±"): r"$\pm$",
    ord("\n"): " ",
}


def _text(value: Any, form: str = ".2f") -> str:
    return "" if pd.isna(value) else format(value, form) if isinstance(value, float) else str(value)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Round the numbers, and join each mean to its spread and each difference to its interval."""
    text = table.map(_text)
    for spread in [name for name in table if name.endswith(" sd") and name[:-3] in table]:
        text[spread[:-3]] += text.pop(spread).map(lambda value: value and f" ± {value}")
    if "low" in table:
        value, low, high = (table[key].map(lambda x: _text(x, "+.2f")) for key in ("difference", "low", "high"))
        text["difference"], text["low"] = value, [a and f"{a} to {b}" for a, b in zip(low, high, strict=True)]
        text = text.drop(columns="high").rename(columns={"low": "95% interval"})
    return text


def _no_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def as_csv(table: pd.DataFrame) -> str:
    """Keep full precision, and quote with ' any text that a spreadsheet would run."""
    return table.map(_no_formula).rename(columns=_no_formula).to_csv(index=False, lineterminator="\n")


def as_latex(title: str, table: pd.DataFrame) -> str:
    """Write a `table` that needs the package booktabs."""
    text = readable(table)
    head, *body = (
        " & ".join(cell.translate(_LATEX) for cell in line) + r" \\" for line in [text.columns, *text.values]
    )
    columns = "".join("r" if cells.str.fullmatch(r"[-+\d.± to]*").all() else "l" for _, cells in text.items())
    lines = [
        rf"\caption{{{title.translate(_LATEX)}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        head,
        r"\midrule",
    ]
    return "\n".join([r"\begin{table}", *lines, *body, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])
