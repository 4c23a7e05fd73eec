"""One self-contained HTML page, built from top to bottom."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from importlib.metadata import version
from numbers import Integral, Real
from typing import Any, Self

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

_FIGURE_CONFIG = {
    "displaylogo": False,
    "responsive": True,
    "showSendToCloud": False,  # Plotly's share button would upload the user's data
    "modeBarButtonsToRemove": ["select2d", "lasso2d"],
}


class Page:
    """A report that opens offline. Every string given to it is shown as text, never read as HTML.

    Examples
    --------
    >>> page = Page("Motor", "volts to angle").facts({"Parameters": 12})
    >>> html = page.section("Errors").table(["Output", "RMSE"], [["angle", 0.0123]]).html()
    """

    def __init__(self, title: str, subtitle: str = "") -> None:
        self.title, self.subtitle = title, subtitle
        self._sections: list[dict[str, Any]] = [{"heading": "", "blocks": []}]

    def section(self, heading: str) -> Self:
        """Start a section, which the page's menu lists."""
        self._sections.append({"heading": heading, "blocks": []})
        return self

    def heading(self, text: str) -> Self:
        """Add a heading within the section."""
        return self._add("heading", text=text)

    def text(self, text: str) -> Self:
        """Add a paragraph."""
        return self._add("text", text=text)

    def facts(self, facts: Mapping[str, object]) -> Self:
        """Add a row of headline figures, each under its caption."""
        return self._add("facts", facts=facts)

    def notes(self, notes: Iterable[str], warning: bool = False) -> Self:
        """Add each note in a box of its own."""
        return self._add("notes", notes=list(notes), warning=warning)

    def table(
        self, columns: Sequence[str], rows: Iterable[Sequence[object]], highlight: Collection[int] = (), fold: str = ""
    ) -> Self:
        """Add a table, stressing the rows listed in ``highlight``. With ``fold``, a click on that text opens it."""
        cells = [list(row) for row in rows]
        numeric = [any(_is_number(row[i]) for row in cells) for i in range(len(columns))]
        return self._add("table", columns=columns, rows=cells, numeric=numeric, highlight=highlight, fold=fold)

    def code(self, text: str, fold: str = "") -> Self:
        """Add preformatted text. With ``fold``, a click on that text opens it."""
        return self._add("code", text=text, fold=fold)

    def figures(self, *figures: go.Figure) -> Self:
        """Add figures side by side. Users' names in them must have gone through ``plots.style.label``."""
        # Plotly's JSON writes "<" and "/" as escapes, so that no text in a figure can end its script.
        return self._add("figures", figures=[figure.to_json() for figure in figures])

    def html(self) -> str:
        """Give the whole page, with Plotly embedded once."""
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("cerebel.report", "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["cell"] = _cell
        return environment.get_template("page.html").render(
            title=self.title,
            subtitle=self.subtitle,
            sections=self._sections,
            plotly=get_plotlyjs(),
            config=_FIGURE_CONFIG,
            version=version("cerebel"),
        )

    def _add(self, kind: str, **fields: Any) -> Self:
        self._sections[-1]["blocks"].append({"kind": kind, "fold": ""} | fields)
        return self


def _is_number(value: object) -> bool:
    return isinstance(value, Real) or (isinstance(value, str) and value.endswith("%") and value[-2:-1].isdigit())


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    return f"{float(value):.4g}" if isinstance(value, Real) else str(value)
