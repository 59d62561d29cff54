"""The real course: built from nothing twice, and the code that readers are to take away."""

import inspect
import os
import re
import shutil
import subprocess
import sys

import pytest

from sites import ROOT


@pytest.mark.slow
def test_two_fresh_builds_are_the_same(site):
    for name in ("docs", "lessonkit", "tools"):
        shutil.copytree(ROOT / name, site.root / name, dirs_exist_ok=True)
    for name in ("mkdocs.yml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, site.root)
    builds = []
    for place in ("here", "there"):
        site.root = site.root.rename(site.root.with_name(place))
        shutil.rmtree(site.root / ".cache", ignore_errors=True)
        with site.start("build") as build:
            log = build.communicate()[0]
        assert build.returncode == 0, log
        builds.append(site.published())
    assert [name for name in builds[0] | builds[1] if builds[0].get(name) != builds[1].get(name)] == []


def visible_blocks(lesson):
    (path,) = (ROOT / "docs/lessons").glob(f"{lesson:02}-*.md")
    return re.findall(
        r'^```python exec="on"(?![^\n]*(?:source="folded"|exercise))[^\n]*\n(.*?)^```', path.read_text(), re.M | re.S
    )


@pytest.mark.parametrize("lesson", range(6, 12))
def test_each_tool_has_a_plain_pytorch_loop(lesson):
    (loop,) = [block for block in visible_blocks(lesson) if "in loader:" in block]
    assert not re.search(r"lessonkit|Recipe|train_many|\brun\b", loop)


@pytest.mark.slow
def test_the_script_of_lesson_12_runs_by_itself(tmp_path):
    script = visible_blocks(12)[-1]
    assert len(script.splitlines()) < 80 and "lessonkit" not in script
    (tmp_path / "regularise.py").write_text(script)
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, "regularise.py"], cwd=tmp_path, env=environment, text=True)
    assert float(re.search(r"Test accuracy ([\d.]+)%", printed)[1]) > 95


def test_every_setting_that_the_guide_names_exists():
    import lightgbm
    import peft
    import torch
    import transformers
    from sklearn import ensemble, feature_selection, linear_model, neural_network

    libraries = [
        (None, [torch.nn, torch.optim, torch.optim.lr_scheduler, torch.optim.swa_utils]),
        (transformers.TrainingArguments, [transformers, peft]),
        (neural_network.MLPClassifier, [linear_model, ensemble, feature_selection]),
        (lightgbm.LGBMClassifier, [lightgbm]),
    ]
    rows = re.findall(r"^\| (?!Tool)[^|]+\|(.*)\|$", (ROOT / "docs/guide.md").read_text("utf-8"), re.M)
    assert len(rows) == 10
    for row in rows:
        for cell, (usual, modules) in zip(row.split("|"), libraries, strict=True):
            for name, setting in re.findall(r"`(\w+)(?:\((\w+)\))?`", cell):
                owner = next((getattr(module, name) for module in modules if hasattr(module, name)), None)
                if setting or not owner:
                    assert (setting or name) in inspect.signature((owner or usual).__init__).parameters, name


@pytest.mark.slow
def test_with_no_network_the_fine_tuning_lesson_says_what_to_fetch(site, tmp_path):
    site.write("docs/tuning.md", (ROOT / "docs/lessons/20-fine-tuning.md").read_text("utf-8"))
    result = site.run("check", env={"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"})
    (report,) = result.failures("tuning").values()
    assert "hf download sentence-transformers/all-MiniLM-L6-v2 --revision 1110a24" in report
