"""The core's tests on the installed wheel, at both ends of the supported versions."""

from pathlib import Path

import pytest

from tests.platforms.environments import install_for_core_tests, run, uv

pytestmark = pytest.mark.platforms


@pytest.mark.parametrize(
    ("version", "resolution"),
    [("3.10", "lowest-direct"), ("3.12", "highest")],
    ids=["oldest", "newest"],
)
def test_the_core_passes_its_tests(
    version: str, resolution: str, wheel: Path, tmp_path: Path
) -> None:
    python = tmp_path / "venv" / "bin" / "python"
    uv("venv", "--no-project", f"--python={version}", tmp_path / "venv")
    install_for_core_tests(wheel, f"--python={python}", resolution=resolution)
    print(uv("pip", "freeze", f"--python={python}"))
    where = run(python, "-c", "import parallel_tracker; print(parallel_tracker.__file__)")
    assert Path(where).is_relative_to(tmp_path)
    options = "--quiet", f"--basetemp={tmp_path / 'tests'}"
    print(run(python, "-m", "pytest", *options, "tests/core"))
