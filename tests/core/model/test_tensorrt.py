"""Building and caching real engines, which TensorRT-RTX does without a GPU."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pytest

from parallel_tracker import Tracker
from parallel_tracker.errors import EngineError
from parallel_tracker.model.engines.tensorrt.cache import NotBuiltError, cache_file, load_or_build
from parallel_tracker.model.engines.tensorrt.cuda import find_gpu
from parallel_tracker.model.engines.tensorrt.library import Library
from parallel_tracker.model.engines.tensorrt.plans import Plans, read_plans
from parallel_tracker.model.folder import FP32, SHIPPED_MODEL, Model
from parallel_tracker.tools.cli.main import main
from tests.builders import needs_tensorrt

pytestmark = needs_tensorrt


@pytest.fixture(scope="module")
def built(tmp_path_factory: pytest.TempPathFactory) -> Path:
    file = tmp_path_factory.mktemp("engine") / "onboard.engine"
    main(["engine", f"--output={file}"])
    return file


@pytest.fixture
def other_model(tmp_path: Path) -> Model:
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    smaller = {"search_sizes": (160,), "gpu_search_size": 160, "candidates": {"dense": 3}}
    replace(Model.load(folder), precisions=(FP32,), **smaller).write_manifest()
    return Model.load(folder)


def test_the_command_builds_a_plan_for_each_graph(built: Path) -> None:
    plans = read_plans(built, Model.load())
    heads = ["dense.160", "dense.320", "corner.160", "corner.320"]
    assert list(plans) == ["first", "second", *heads, "near"]
    assert all(len(plan) > 10**5 for plan in plans.values())
    assert list(built.parent.iterdir()) == [built]


def test_the_cache_is_named_after_all_that_an_engine_is_tied_to(other_model: Model) -> None:
    library = Library.find()
    ours, other = (cache_file(each, library, None).name for each in (Model.load(), other_model))
    assert all(key in ours for key in ("onboard", "fp16", library.api.__version__, "any-RTX"))
    assert ours.split("-")[1] != other.split("-")[1]


def test_a_file_for_another_model_is_refused(built: Path, other_model: Model) -> None:
    with pytest.raises(EngineError, match="was not built from the model"):
        Tracker(model=other_model, engine=str(built))


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-30], lambda data: data[:9000] + b"??" + data[9002:]],
)
def test_damage_is_noticed(damage: Callable[[bytes], bytes], built: Path, tmp_path: Path) -> None:
    file = tmp_path / "cached.engine"
    file.write_bytes(damage(built.read_bytes()))
    with pytest.raises(NotBuiltError, match="damaged"):
        load_or_build(file, Model.load(), dict, may_build=False)


def test_a_cache_that_will_not_load_is_rebuilt_once(built: Path, tmp_path: Path) -> None:
    file, loads = Path(shutil.copy(built, tmp_path)), []

    def load(plans: Plans) -> Plans:
        loads.append(file.stat().st_ino)
        if len(loads) == 1:
            raise EngineError("made for another driver")
        return plans

    plans = load_or_build(file, Model.load(), load, may_build=True)
    assert load_or_build(file, Model.load(), load, may_build=False) == plans
    # A new file took the old one's name, so no reader can have seen half of one.
    assert loads[0] != loads[1] == loads[2]


def test_a_cache_that_cannot_be_written_is_not_fatal(
    other_model: Model, tmp_path: Path, caplog: pytest.LogCaptureFixture
) -> None:
    (tmp_path / "file").touch()  # Even root cannot make a folder in a file.
    with caplog.at_level(logging.WARNING):
        plans = load_or_build(tmp_path / "file" / "a.engine", other_model, dict, may_build=True)
    assert list(plans) == ["first", "second", "dense.160", "near"]
    assert "cannot be cached" in caplog.text


def test_a_failed_build_names_its_cause(other_model: Model, tmp_path: Path) -> None:
    other_model.file("first", FP32).write_text("not a graph")
    replace(other_model).write_manifest()
    with pytest.raises(EngineError, match=r"the build failed: .*cannot read the model"):
        load_or_build(tmp_path / "a.engine", Model.load(other_model.folder), dict, may_build=True)


def test_an_engine_never_overwrites_its_model(other_model: Model) -> None:
    with pytest.raises(SystemExit, match="would overwrite"):
        main(["engine", f"--model={other_model.folder}", f"--output={other_model.files[1]}"])


@pytest.mark.skipif(find_gpu() is not None, reason="needs a machine with no GPU")
def test_a_good_file_without_a_gpu_fails_with_the_cause(built: Path) -> None:
    with pytest.raises(EngineError, match="no NVIDIA driver"):
        Tracker(engine=str(built))
