"""Plotly, Altair and Bokeh, drawn in a real browser that can reach nothing but the site."""

import pytest
from browser.driving import chromium, serving
from playwright.sync_api import expect

from sites import block

pytestmark = pytest.mark.neighbours

CHARTS = {
    ".barlayer .point": "import plotly.express as px\npx.bar(x=['a', '</script>'], y=[1, 3]).show()",
    ".mark-rect path": "import altair\naltair.Chart({'values': [{'a': 1}, {'a': 2}]}).mark_bar().encode(x='a:O')",
    "canvas": "from bokeh.plotting import figure, show\nplot = figure()\nplot.line([1, 2], [3, 1])\nshow(plot)",
}


def test_charts_are_drawn_from_one_copy_of_each_script(site):
    text = "".join(block(code, 'alt="A chart"') for code in CHARTS.values())
    site.page(text + text)
    site.page(text, "deep/other")
    site.build("--strict")
    assert len(list(site.root.glob("site/assets/lessonkit/made/*.js"))) == 3
    with serving(site.root / "site") as address, chromium() as browser:
        page, asked = browser.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(address)
        for figure, mark in zip(page.locator("figure").all(), 2 * list(CHARTS), strict=True):
            expect(figure.locator(mark).first).to_be_attached(timeout=30_000)
        assert all(url.startswith((address, "data:", "blob:")) for url in asked)
        assert sum("/made/" in url for url in asked) == 3


def test_a_chart_needs_its_description(site):
    site.page(block(CHARTS[".barlayer .point"]))
    assert "alt=" in site.run("check").failures("index")[1]
