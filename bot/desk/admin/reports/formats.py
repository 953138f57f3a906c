"""A report as a page that needs nothing else, and as CSV."""

import csv
import io
import math

import jinja2

from bot.desk.admin.reports.sections import Report
from bot.views.units import Unit, share

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("bot.desk.admin.reports", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def as_html(report: Report) -> str:
    source = report.source
    return _templates.get_template("page.html.jinja").render(
        sections=report.sections,
        config=source.registry.config,
        period=source.period,
        requests=source.requests,
        cost=sum(used.cost for used in source.agents),
        say=source.words.plain,
        share=share,
        axis_top=_axis_top,
        Unit=Unit,
    )


def as_csv(report: Report) -> str:
    """One figure a line, unformatted, ready for a pivot table."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("section", "row", "figure", "value", "unit"))
    for section in report.sections:
        for label, values in section.rows:
            for (column, unit), value in zip(section.columns.items(), values, strict=True):
                number = None if value is None else round(value, 6)
                writer.writerow((section.key, inert(label), column, number, unit))
    return text.getvalue()


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula, even one that splits cells at semicolons."""
    text = " ".join(text.replace(";", ",").split())
    return f"'{text}" if text.startswith(tuple("=+-@＝＋－＠")) else text


def _axis_top(largest: int) -> int:
    """A round number, at or above the largest value, whose half is whole."""
    step = 2 * 10 ** max(len(str(largest)) - 2, 0)
    return max(math.ceil(largest / step), 1) * int(step)
