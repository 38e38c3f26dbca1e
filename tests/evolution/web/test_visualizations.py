import pytest
from django.template.loader import get_template

from evolution.engine.algorithms import ALGORITHMS
from evolution.runs.registry import get_presets
from evolution.web.visualizations import get_visualization_template, register_visualization


def test_every_built_in_kind_has_a_template():
    tasks = [preset.task for preset in get_presets().values()]
    kinds = {source.visualization for source in (*tasks, *ALGORITHMS.values())} - {None}
    assert kinds
    for kind in kinds:
        assert get_template(get_visualization_template(kind))


def test_unknown_kind_has_no_template():
    assert get_visualization_template("unknown") is None


def test_kind_cannot_be_registered_with_two_templates():
    with pytest.raises(ValueError, match="'boundary' is already registered"):
        register_visualization("boundary", "other.html")
