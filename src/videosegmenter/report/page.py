"""The report: one HTML page that needs nothing else, with its tables beside it as CSV and LaTeX."""

import base64
import io
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from videosegmenter.files import write_text
from videosegmenter.report import plots, tables
from videosegmenter.report.comparisons import best_rows
from videosegmenter.report.formats import as_csv, as_latex, readable
from videosegmenter.report.published import published
from videosegmenter.report.runs import Study, load_studies

FILMSTRIPS = 2


def _embedded(figure: Figure) -> str:
    file = io.BytesIO()
    with mpl.rc_context(plots.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables have every name in full
        figure.savefig(file, format="png", dpi=100, pil_kwargs={"compress_level": 2})
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def _section(study: Study) -> dict[str, Any]:
    """Make one study's tables and figures."""
    source, by_class = published(study), tables.class_differences(study)
    found = {
        "scores": tables.scores(study),
        "comparisons": tables.comparisons(study),
        "effects": tables.effects(study),
        "classes": by_class.reset_index(),
        "published": source.table if source else pd.DataFrame(),
    }
    found = {name: table for name, table in found.items() if len(table)}
    figures = {"curves": plots.curves(study), "speed": plots.speed(study)}
    for name in found.keys() & {"comparisons", "effects"}:
        if found[name]["seeds"].any():
            figures[name] = plots.intervals(found[name])
    if len(by_class):
        figures["classes"] = plots.classes(by_class)
    strips = {}
    for row in best_rows(study)[:FILMSTRIPS]:
        strips[row.label] = _embedded(plots.filmstrip(row.results[0].with_baseline))
    return {
        "study": study,
        "tables": found,
        "figures": {name: _embedded(figure) for name, figure in figures.items()},
        "strips": strips,
        "source": source.note if source else "",
        "devices": sorted({str(result.record.device) for result in study.results}),
        "mixed_code": [row.label for row in study.rows if len({result.record.code for result in row.results}) > 1],
    }


def write_report(runs: Path, out: Path) -> list[Path]:
    """Write the page `out`, a CSV file for each kind of table, and one LaTeX file. Return their paths."""
    sections = [_section(study) for study in load_studies(runs)]
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True, trim_blocks=True)
    pages.filters["readable"] = readable
    texts = {out: pages.get_template("page.html").render(sections=sections, name=runs.absolute().name)}
    kinds, latex = defaultdict(list), []
    for section in sections:
        for name, table in section["tables"].items():
            kinds[name].append(pd.concat([pd.Series(section["study"].title, table.index, name="data"), table], axis=1))
            latex.append(as_latex(f"{section['study'].title}: {name}", table))
    for name, parts in kinds.items():
        texts[out.with_name(f"{out.stem}{'' if name == 'scores' else f'-{name}'}.csv")] = as_csv(pd.concat(parts))
    texts[out.with_suffix(".tex")] = "\n".join(latex)
    for path, text in texts.items():
        write_text(path, text)
    return list(texts)
