"""A reader takes a lesson away as a notebook."""

import json
import re
import subprocess
import venv
from urllib.parse import unquote

import nbformat
import pytest
from browser.driving import SITE, assert_same_output
from nbclient import NotebookClient

pytestmark = pytest.mark.browser

RUN_ALL = """import nbformat, nbclient, sys
notebook = nbformat.read("lesson.ipynb", 4)
nbclient.NotebookClient(notebook, timeout=600, allow_errors=True).execute()
nbformat.write(notebook, "lesson.ipynb")"""


def pip(python, *arguments):
    return subprocess.check_output([python, "-m", "pip", *arguments], text=True)


def test_a_downloaded_lesson_installs_what_it_needs_in_a_clean_jupyter_and_runs(visit, course, tmp_path):
    page = visit(course + "lessons/02-from-scratch/")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as a notebook").click()
    download.value.save_as(tmp_path / "lesson.ipynb")
    notebook = nbformat.read(tmp_path / "lesson.ipynb", 4)
    nbformat.validate(notebook)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert f"]({course}lessons/03-pytorch/" in prose and "{check}" not in prose and "{python}" not in prose

    def printed(notebook):
        cells = (cell for cell in notebook.cells[1:] if cell.cell_type == "code")
        return ["".join(output.get("text", "") for output in cell.outputs) for cell in cells]

    venv.create(tmp_path / "clean", with_pip=True)
    python = tmp_path / "clean/bin/python"
    pip(python, "install", "--no-compile", "nbclient", "ipykernel", "ipython<9")  # Colab's IPython is older than ours
    before = set(pip(python, "freeze").splitlines())
    subprocess.run([python, "-c", RUN_ALL], cwd=tmp_path, check=True)
    assert before < set(pip(python, "freeze").splitlines())
    after = nbformat.read(tmp_path / "lesson.ipynb", 4)
    assert_same_output("".join(printed(after)), "".join(printed(notebook)))
    failed = [cell for cell in after.cells if any("ename" in output for output in cell.get("outputs", []))]
    assert failed == [cell for cell in after.cells if cell.metadata.get("nbgrader", {}).get("grade")]  # as yet unsolved


@pytest.mark.parametrize("path", sorted(SITE.glob("lessons/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebooks_figures_are_pictures_and_its_own_links_find_a_heading(path):
    cells = json.loads(path.read_text())["cells"]
    figures = [
        output["data"] for cell in cells if "alt" in cell["metadata"] for output in cell["outputs"] if "data" in output
    ]
    assert any("image/png" in forms for forms in figures)
    assert not any("<Figure" in forms["text/plain"] or "image/svg+xml" in forms for forms in figures)
    prose = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "markdown")
    headings = {heading.replace(" ", "-") for heading in re.findall("^#+ (.*)", prose, re.M)}
    assert set(map(unquote, re.findall(r"\]\(#([^)]*)", prose))) <= headings


def test_the_labs_widgets_are_live_in_jupyter(course, tmp_path):
    notebook = nbformat.read(SITE / "lab.ipynb", 4)
    NotebookClient(notebook, timeout=300).execute(cwd=tmp_path)
    widgets = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"].values()
    assert sum("Slider" in widget["model_name"] for widget in widgets if "Style" not in widget["model_name"]) >= 2
