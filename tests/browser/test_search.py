"""The search box, asked in practitioners' words."""

import re

import pytest
from browser.driving import PHONE
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

# For each query, where its first result must lead. A glossary entry is as good where one is named.
QUERIES = {
    "leakage": "14-leakage|glossary/#leak",
    "data leakage": "14-leakage|glossary/#leak",
    "train test contamination": "14-leakage",
    "validation loss increasing": "13-diagnose/#over",
    "val loss going up": "13-diagnose/#over",
    "validation loss lower than training loss": "13-diagnose/#validation-ahead",
    "loss not decreasing": "13-diagnose/#underfitting",
    "loss is nan": "13-diagnose/#nan",
    "exploding loss": "13-diagnose/#nan",
    "loss oscillating": "13-diagnose/#noisy",
    "different predictions each time": "13-diagnose/#predictions-vary",
    "bias-variance": "16-bias|glossary/#bias",
    "bias variance tradeoff": "16-bias|glossary/#bias",
    "overfitting": "04-watching|glossary/#memorising|13-diagnose",
    "regularization": "glossary/#regulariser|guide|tools",
    "L2 regularization": "07-weight-decay|tools/#weight-decay|glossary/#weight-decay",
    "ridge": "16-bias|07-weight-decay|glossary/#weight-decay",
    "lasso": "16-bias|07-weight-decay|glossary/#weight-decay",
    "adamw vs adam": "07-weight-decay/#adam-or-adamw",
    "how much weight decay": "07-weight-decay/#how-much",
    "early stopping patience": "06-early-stopping|early-stopping",
    "restore best weights": "06-early-stopping/#(go-back|in-practice)|tools/#early-stopping",
    "dropout rate": "08-dropout|tools/#dropout",
    "batchnorm": "batch-normalisation",
    "data augmentation": "09-augmentation|#augmentation$",
    "calibration": "10-confidence|glossary/#calibrated",
    "label smoothing": "10-confidence|label-smoothing",
    "ensembling": "11-data-size-ensembles|#ensemble",
    "statistical significance": "05-anecdote|glossary/#paired-interval",
    "cross validation": "16-bias|14-leakage|glossary/#cross-validation",
    "time series split": "14-leakage/#rows-that-come-in-order|compare/#groups-and-time",
    "hyperparameter tuning": "12-head-to-head|glossary/#hyperparameter",
    "backprop": "backpropagation",
    "install": "setup",
    "dropuot": "dropout",
}


def results(page, query):
    """The links that a query gives once it has been pasted, which presses no key."""
    box, links = page.get_by_role("textbox", name="Search"), page.locator(".md-search-result__link")
    box.fill("")
    expect(links).to_have_count(0)
    box.fill(query)
    expect(page.locator(".md-search-result__meta")).to_contain_text("matching")
    return links


def test_the_first_result_answers_the_query(visit, course):
    page, missed = visit(course), {}
    for query, wanted in QUERIES.items():
        first = results(page, query).evaluate_all("links => links.map((link) => link.pathname + link.hash)")[:1]
        if not (first and re.search(wanted, first[0])):
            missed[query] = first
    assert missed == {}


def test_either_spelling_gives_the_same_passages(visit, course):
    page = visit(course)
    american, british = (results(page, word).all_text_contents() for word in ("regularization", "regularisation"))
    assert american == british and "regularis" in american[1] and "regulariz" not in "".join(american)


def test_the_index_waits_for_a_search_and_a_glossary_result_opens_at_its_term(visit, course):
    page, fetched = visit("about:blank", **PHONE), []
    page.context.on("request", lambda request: fetched.append(request.url))
    page.goto(course + "guide/", wait_until="networkidle")
    assert not [url for url in fetched if "search_index" in url]
    assert "[native code]" in page.evaluate("XMLHttpRequest.prototype.open.toString()")
    page.locator("header label.md-header__button[for=__search]").tap()
    results(page, "winner's curse").and_(page.locator("[href*=glossary]")).first.tap()
    expect(page.locator("dt:target")).to_be_in_viewport()
    expect(page.locator("dt:target mark").first).to_be_visible()
