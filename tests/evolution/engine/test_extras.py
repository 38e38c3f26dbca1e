import pytest

from evolution.engine import InputError, extras


def test_missing_extra_outside_a_clone_names_its_requirements(monkeypatch, tmp_path):
    monkeypatch.setattr(extras, "PROJECT_FILE", tmp_path / "pyproject.toml")
    with pytest.raises(InputError, match=r'Run: pip install "onnx[<>=.,\d]+"$'):
        extras.import_extra("missing_module", "onnx")
