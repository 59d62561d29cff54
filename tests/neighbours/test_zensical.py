"""The Markdown extension, under Zensical and under MkDocs."""

import re

import pytest

from sites import block, counted

pytestmark = pytest.mark.neighbours

CONFIGS = {
    "mkdocs.yml": "{site_name: t, theme: {name: material, font: false}, markdown_extensions: [{lessonkit: {jobs: 1}}]}",
    "zensical.toml": '[project]\nsite_name = "t"\n[project.markdown_extensions.lessonkit]\njobs = 1',
}
PAGE = (
    "# A page\n\n"
    + counted("page", "n = int(open('../../n.txt').read())")
    + block("import matplotlib.pyplot as plt\nplt.plot([1, n]);", 'alt="A line"')
    + "It is `{python} n * n`, [under a million]`{check} n * n < 10**6`, and $n^2$."
)


@pytest.mark.parametrize(
    ("host", "config"), [("zensical", "mkdocs.yml"), ("zensical", "zensical.toml"), ("", "mkdocs.yml")]
)
def test_a_page_is_checked_and_never_stale(site, host, config):
    def build():
        return site.run(*filter(None, [host, "build"]))

    (site.root / "mkdocs.yml").unlink()
    site.write(config, CONFIGS[config])
    site.page(PAGE, "deep/page")
    site.page("# Claims", "claims")
    site.write("n.txt", "111")
    assert build().ran == ["page"] and re.search("12321.*<math", site.html("deep/page"), re.S)
    again = build()
    assert (again.status, again.ran) == (0, []) and "under a million" in site.text("claims")
    for page in ("deep/page", "claims"):
        addresses = re.findall(r'\b(?:src|srcset|href)="([^"#]+)', site.html(page))
        assert len(addresses) > 3 and all((site.root / "site" / page / each).resolve().exists() for each in addresses)
    site.write("n.txt", "112", keep_time=True)
    assert build().ran == ["page"] and "12544" in site.text("deep/page")
    site.write("n.txt", "1001")
    for result in (build(), build(), site.run("check")):
        assert result.status and "docs/deep/page.md:13: false claim" in result.log


def test_snippets_macros_and_settings_under_zensical(site):
    config = "{site_name: t, plugins: [macros], markdown_extensions: [pymdownx.snippets, {lessonkit: {%s}}]}"
    site.write("mkdocs.yml", config % "strict: false")
    site.write("README.md", block("x = 111") + "Since 1.2 it is [111]`{check} x`.")
    site.page('{{ 6 * 7 }}\n\n--8<-- "README.md"\n\n' + block("print(f'{{{x}}}')"))
    assert site.run("zensical", "build").status == 0 and re.search(r"42.*it is 111.*\{111\}", site.text(), re.S)
    site.write("mkdocs.yml", config % "strcit: false")
    assert "strcit" in site.run("zensical", "build").log


def test_an_included_claim_is_checked_by_the_build_and_by_the_command(site):
    (site.root / "mkdocs.yml").unlink()
    site.write(
        "zensical.toml", CONFIGS["zensical.toml"] + "\n[project.plugins.include-markdown]\n[project.plugins.macros]"
    )
    site.page('{{ 6 * 7 }}\n\n{% include-markdown "../part.md" %}')
    site.write("part.md", 'Words.\n\n{% include-markdown "./inner.md" %}')
    site.write("inner.md", "More words.")
    assert site.run("zensical", "build").status == 0 and re.search("42.*More words", site.text(), re.S)
    site.write("inner.md", block("x = 4") + "It is [3]`{check} x`.")
    for result in (site.run("zensical", "build"), site.run("check")):
        assert result.status and "inner.md:5: false claim" in result.log
    assert site.run("check", "--update").status == 0 and site.run("zensical", "build").status == 0
    assert "It is 4" in site.text() and "inner.md" in (site.root / "site/claims.json").read_text()
