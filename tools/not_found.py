"""An MkDocs hook for the 404 page, which a host shows at any depth, on a site that may not know its own address."""

from typing import Any

from mkdocs.config.defaults import MkDocsConfig

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>Page not found - {name}</title>
<body style="max-width: 36rem; margin: 15vh auto; padding: 0 1rem; font: 1.1rem/1.6 system-ui, sans-serif">
<main>
<h1>Page not found</h1>
<p>There is no page at this address. Go to the front page of <a id="home" href="{home}">{name}</a>.</p>
</main>
{script}
</body>
</html>
"""
_FIND_HOME = """<script type="module">
// The front page is in the nearest folder above this address that holds the course's ledger.
for (let folder = new URL(".", location), last; folder.href !== last; folder = new URL("..", (last = folder.href))) {
  const answer = await fetch(new URL("claims.json", folder), { method: "HEAD" });
  if (!answer.ok) continue;
  document.getElementById("home").href = folder;
  break;
}
</script>"""


def on_post_template(output: str, template_name: str, config: MkDocsConfig, **_: Any) -> str:
    if template_name != "404.html":
        return output
    return _PAGE.format(
        name=config.site_name, home=config.site_url or "/", script="" if config.site_url else _FIND_HOME
    )
