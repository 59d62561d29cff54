site_name: Overfitting, Measured
site_description: Why neural networks memorise and how to stop them, with every claim checked against its code.
site_url: !ENV [SITE_URL, null]
copyright: MIT licence. Built with lessonkit and Material for MkDocs.

theme:
  name: material
  font: false
  logo: assets/logo.svg
  favicon: assets/logo.svg
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: {icon: material/weather-sunny, name: Switch to light}

extra:
  generator: false
extra_css: [assets/course.css]

plugins:
  - search
  - lessonkit: &lessonkit
      ledger: ledger.md
      timeout: 400
      setup: |
        # Installs what this notebook needs and you lack. Of what you have, it changes only an old scikit-learn.
        from importlib.util import find_spec

        %pip install -q {libraries} "scikit-learn>=1.10"
        if not find_spec("lessonkit"):
            %pip install -q --no-deps --ignore-requires-python {site}assets/lessonkit-0.1.0-py3-none-any.whl

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - lessonkit: *lessonkit  # for Zensical, which has no plugins
  - md_in_html
  - sane_lists
  - smarty
  - tables
  - pymdownx.details
  - pymdownx.highlight
  - toc: {permalink: true, permalink_title: Link to this section, toc_depth: 3}

validation:
  links: {anchors: warn}

hooks: [tools/search.py, tools/not_found.py, tools/teachers.py, tools/wheel.py]

nav:
  - index.md
  - setup.md
  - Boundaries:
      - lessons/01-five-shapes.md
      - lessons/02-from-scratch.md
      - lessons/03-pytorch.md
  - Memorising:
      - lessons/04-watching-it-happen.md
      - lessons/05-anecdote.md
  - The tools:
      - lessons/06-early-stopping.md
      - lessons/07-weight-decay.md
      - lessons/08-dropout.md
      - lessons/09-augmentation.md
      - lessons/10-confidence.md
      - lessons/11-data-size-ensembles.md
      - lessons/12-head-to-head.md
  - Practice:
      - lessons/13-diagnose.md
      - lessons/14-leakage.md
      - lessons/15-double-descent.md
  - Real models:
      - lessons/16-bias-and-variance.md
      - lessons/17-implicit.md
      - lessons/18-architecture.md
      - lessons/19-tables.md
      - lessons/20-fine-tuning.md
      - lessons/21-language-models.md
  - What to take away:
      - transfer.md
      - guide.md
      - capstone.md
  - Hands on:
      - logs/index.md
      - playground/index.md
      - playground/tour.md
      - lab.ipynb
      - compare.md
  - Reference:
      - tools.md
      - logs/accuracy.md
      - glossary.md
      - teachers.md
      - references.md
      - ledger.md
      - API: api.md
      - Authors’ manual:
          - manual/index.md
          - manual/switching.md
          - manual/zensical.md
          - manual/blocks.md
          - manual/claims.md
          - manual/try-it.md
          - manual/teaching.md
          - manual/notebooks.md
          - manual/cache.md
          - manual/speed.md
