"""Beside the real other plugins, in either order."""

import json
import re

import pytest

from sites import block, notebook

pytestmark = pytest.mark.neighbours

FIGURE = block("import matplotlib.pyplot as plt\nplt.plot([1, 2]);", 'alt="A line"')
SQUARE = block("x = 111") + "It is [12,321]`{check} x * x`.\n\n"


@pytest.fixture(params=["lessonkit, %s", "%s, lessonkit"])
def beside(site, request):
    return lambda others: site.plugins(request.param % others)


def addresses_exist(site, page):
    addresses = re.findall(r'\bsrc="([^"]+)"', site.html(page))
    return addresses and all((site.root / "site" / page / address).resolve().is_file() for address in addresses)


def test_blog_tags_and_offline(site, beside):
    beside("blog, tags, offline, search")
    site.page("# Blog", "blog/index")
    for day in (1, 2):
        front = f"---\ndate: 2024-01-0{day}\ntags: [sums]\n---\n# Post {day}\n\n"
        excerpt = block(f"x = {day}11") + FIGURE + "It is `{python} x * x`, or $x^2$.\n\n<!-- more -->\n\n"
        site.page(front + excerpt + "[Over 100]`{check} x > 100`.", f"blog/posts/{day}")
    site.build("--strict")
    assert re.search("44521.*<math.*12321", site.html("blog"), re.S) and addresses_exist(site, "blog")
    for claim in json.loads((site.root / "site/claims.json").read_text()):
        assert "Over 100" in (site.root / "site" / claim["url"].partition("#")[0]).read_text("utf-8")


def test_i18n(site, beside):
    beside("{i18n: {languages: [{locale: en, name: en, default: true}, {locale: fr, name: fr}]}}")
    site.page("# Home\n\n" + SQUARE + FIGURE)
    site.page("# Accueil\n\n" + block("x = 7") + "Voici [49]`{check} x * x`.\n\n" + FIGURE, "index.fr")
    site.write("docs/nb.ipynb", notebook("# Cells", ("6 * 7",)))
    site.build("--strict")
    assert "It is 12,321" in site.text() and "Voici 49" in site.text("fr") and addresses_exist(site, "fr")
    assert "Voici" in site.text("fr/claims") and "Voici" not in site.text("claims") and "42" in site.text("fr/nb")
    site.page(block("x = 8") + "Voici [49]`{check} x * x`.", "index.fr")
    assert "index.fr.md:5: false claim" in site.run("build").log and "Voici 49" in site.text("fr")


def test_macros_and_include_markdown(site, beside):
    beside("macros, include-markdown")
    site.write("README.md", "# Read me\n\n" + SQUARE)
    site.write("docs/part.txt", "Twice is [222]`{check} 2 * x`.")
    braces = block("print(f'{{{x}}}', '{' + '{ 1 }}')")
    site.page('{% include-markdown "../README.md" %}\n\n' + braces + "{{ 6 * 7 }} it is.\n\n{% include 'part.txt' %}")
    site.build("--strict")
    assert re.search(r"12,321.*\{111\} \{\{ 1 \}\}.*42 it is.*Twice is 222", site.text(), re.S)
    site.write("README.md", "# Read me\n\n" + SQUARE.replace("111", "112"))
    for command in ("build", "check"):
        log = site.run(command).log
        assert "README.md:7: false claim" in log and "docs/part.txt:1: false claim" in log


def test_mkdocstrings(site, beside):
    beside("mkdocstrings")
    site.write("sums.py", 'def add():\n    """Adds, as $a + b$."""')
    site.page(SQUARE + "::: sums.add")
    site.build("--strict")
    assert re.search("12,321.*Adds, as <span.*<math", site.html(), re.S)
    site.write("sums.py", 'def add():\n    """Gives [3]`{check} add()`."""')
    assert "another plugin" in site.run("build").log
