"""What an author did not mean to publish reaches no file of the site, and no log."""

import pytest

from sites import block

SECRET = "hunter2-hunter3-hunter4"
READ = block("import os\nsettings = {'token': os.environ['TOKEN']}\ntoken = settings['token']")


def holding(site, text):
    return [str(name) for name, content in site.published().items() if text.encode() in content]


@pytest.mark.parametrize(
    ("page", "status"),
    [
        ("[It is set]`{check} token != '' and settings != {}`", 0),
        ("[It is not]`{check} token[:12] == ''`", 1),
        (block("int(token)"), 1),
        (block("len(settings)", 'try="on"'), 1),
    ],
)
def test_a_variable_that_the_page_read_is_masked(site, page, status):
    site.page(READ + page)
    result = site.run("build", env={"TOKEN": SECRET})
    assert result.status == status and SECRET[:8] not in result.log and holding(site, SECRET[:8]) == []
    assert "TOKEN" in (result.log if status else (site.root / "site/claims.json").read_text())


@pytest.mark.parametrize(("value", "status"), [("0.1 + 0.05", 0), ("limit", 1), ("f'v1.{limit}'", 1)])
def test_a_floats_digits_are_not_taken_for_a_variable_that_holds_a_number(site, value, status):
    code = f"import os\nlimit = int(os.environ['LIMIT'])\nresult = {value}"
    site.page(block(code, 'share="result"'))
    assert site.run("check", env={"LIMIT": "1500000000"}).status == status


def test_hidden_code_is_published_only_in_a_notebook_that_the_author_asks_for(site):
    page = block("import warnings; answer = warnings.warn('odd')  # private", 'source="none"') + block("answer")
    site.page(page)
    site.build()
    assert holding(site, "# private") == [] and "Download as a notebook" not in site.text()
    site.page("---\nnotebook: true\n---\n\n" + page)
    site.build()
    assert holding(site, "# private") == ["index.ipynb"]


def test_try_it_may_not_carry_hidden_code(site):
    site.page(block("def f(): return 1", 'source="none"') + block("f()", 'try="on"'))
    assert "would publish code that is hidden at line 1" in site.run("build").failures("index")[5]


def test_a_notebook_names_its_libraries_as_pip_does(site):
    site.page(block("import attr, dateutil"))
    site.build()
    assert holding(site, "pip install attrs python-dateutil") == ["index.ipynb"]
