# The course as Zensical builds it: nox -s zensical
INHERIT: mkdocs.yml
site_dir: site-zensical
