import shutil
from pathlib import Path

import pytest

from parallel_tracker.errors import ModelError
from parallel_tracker.model.folder import SHIPPED_MODEL, Model


def test_a_copied_model_opens(tmp_path: Path) -> None:
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "my model")
    assert Model.load(str(folder)) == Model(
        folder, "onboard", 160, ("dense", "corner"), ("fp32", "fp16")
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.json", None, "has no model.json"),
        ("model.json", "{", "model.json is damaged"),
        ("model.json", "[]", "model.json is damaged"),
        ("model.json", '{"format_version": 99}', "upgrade parallel-tracker"),
        ("model.json", '{"format_version": 1}', "export its checkpoint again"),
        ("dense.fp32.onnx", None, "dense.fp32.onnx: No such file"),
        ("first.fp16.onnx", "cut short", "first.fp16.onnx is damaged"),
    ],
)
def test_damage_is_named(tmp_path: Path, name: str, content: str | None, cause: str) -> None:
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(ModelError, match=cause):
        Model.load(folder)
