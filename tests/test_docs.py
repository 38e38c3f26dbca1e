import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from sklearn.datasets import load_wine

import neuroweb
from evolution.formats import SUFFIXES
from tests.support.experiments import PRESETS, create_evolution, run_to_end

PAGES = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]
# The examples of the other pages run in the tests of their features.
GUIDES = [
    "README.md",
    *(f"docs/{name}.md" for name in ("tutorial", "python-api", "gymnasium", "tables", "networks")),
]


def get_anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def get_python_code(path):
    text = Path(path).read_text(encoding="utf-8")
    return "\n".join(re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_every_link_has_a_target(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in get_anchors(target)


def test_readme_links_to_every_page():
    readme, *manual = PAGES
    text = readme.read_text(encoding="utf-8")
    assert [page for page in manual if f"({page.as_posix()})" not in text] == []


@pytest.mark.slow
@pytest.mark.parametrize("guide", GUIDES)
def test_guide_code_runs(guide, tmp_path):
    load_wine(as_frame=True).frame.rename(columns={"target": "class"}).to_csv(tmp_path / "wine.csv")
    champion = neuroweb.evolve("xor", seed=1).champion
    for suffix in SUFFIXES:
        champion.save(tmp_path / f"xor{suffix}")
    (tmp_path / "guide.py").write_text(code := get_python_code(guide), encoding="utf-8")
    shutil.copytree("games/champions", tmp_path / "games/champions")
    environment = os.environ | {"NEUROWEB_DATA_DIR": str(tmp_path / "data")}
    environment.pop("DJANGO_SETTINGS_MODULE", None)

    result = subprocess.run(
        [sys.executable, "guide.py"], cwd=tmp_path, env=environment, capture_output=True
    )

    assert "import" in code
    assert result.returncode == 0, result.stderr.decode()


def test_contributing_guides_algorithm_resumes_and_solves_xor():
    namespace = {}
    exec(get_python_code("docs/contributing.md"), namespace)
    algorithm = namespace["HillClimber"]()
    preset = replace(PRESETS["xor"], algorithm=algorithm, settings=algorithm.settings_type())
    evolution, resumed = create_evolution(preset), create_evolution(preset)
    assert not evolution.advance().solved

    resumed.restore(evolution.checkpoint())

    assert run_to_end(resumed, 30)[0].solved
