import json
import re

import numpy as np

from cerebel.plots.style import label, line, panels
from cerebel.report.page import Page

HOSTILE = '</script><img src=x onerror="alert(1)">'


def test_users_text_stays_text_everywhere():
    page = Page(HOSTILE, HOSTILE).section(HOSTILE).heading(HOSTILE).text(HOSTILE).facts({HOSTILE: HOSTILE})
    page.notes([HOSTILE]).table([HOSTILE], [[HOSTILE]], fold=HOSTILE).code(HOSTILE).section("Second")
    page.figures(panels().add_trace(line([0], [0], "a")).update_layout(meta=HOSTILE))
    assert "<img src=x" not in page.html()


def test_names_are_not_read_as_plotly_markup():
    assert label("<b>$x$</b> %{y}") == "&lt;b&gt;&#36;x&#36;&lt;/b&gt; %&#123;y}"


def test_plotly_is_embedded_once_and_nothing_is_fetched():
    figure = panels().add_trace(line([0, 1], [2, 3], "speed"))
    html = Page("Title").figures(figure, figure).html()
    assert html.count("* plotly.js v") == 1
    assert not re.search(r"<(script|link|img)[^>]* (src|href)=\"?(http|//)", html.split("<script>")[0])
    drawn = re.findall(r'<script type="application/json">(.*?)</script>', html)
    assert [json.loads(text)["data"][0]["name"] for text in drawn] == ["speed", "speed"]


def test_cells_are_formatted_by_type():
    html = Page("Title").table(list("abcde"), [[np.int64(12345), np.float32(1 / 3), np.nan, None, True]]).html()
    cells = re.findall(r"<td[^>]*>(.*?)</td>", html.split("<script>")[0])
    assert cells == ["12,345", "0.3333", "\N{EN DASH}", "\N{EN DASH}", "yes"]
