"""The import directions, and the package as it is installed."""

import ast
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from parallel_tracker import Box
from tests.recordings import ROOT

PACKAGES = {
    "parallel_tracker": "src",
    "parallel_tracker_labelling": "labelling",
    "parallel_tracker_training": "training",
    "parallel_tracker_export": "export",
    "parallel_tracker_ros": "ros2_ws/src/parallel_tracker_ros",
}
TORCH = {"torch", "torchvision", "timm", "transformers", "onnx", "onnxscript", "onnx_ir"}
ROS = {
    "rclpy",
    "launch",
    "launch_ros",
    "ament_index_python",
    "rcl_interfaces",
    "builtin_interfaces",
}
# Beside the core, which all may import.
ALLOWED = {
    "parallel_tracker": set(),
    "parallel_tracker_labelling": TORCH,
    "parallel_tracker_training": TORCH,
    "parallel_tracker_export": {"parallel_tracker_training", *TORCH},
    "parallel_tracker_ros": ROS,
}


# Each of the core's parts may import those of its own layer and of the layers before it.
LAYERS = [
    {"box", "result", "errors", "storage"},
    {"camera"},
    {"model"},
    {"tracking", "selection"},
    {"tracker", "settings", "__init__"},
    {"live"},
    {"io"},
    {"operator"},
    {"tools", "__main__"},
]


def imports_of(file: Path) -> set[str]:
    """Dotted names, down to what is imported from each module."""
    names = set()
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            names |= {each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            names |= {f"{node.module}.{each.name}" for each in node.names}
    return names


def imported(folder: Path) -> set[str]:
    return {name.partition(".")[0] for file in folder.rglob("*.py") for name in imports_of(file)}


def test_each_part_of_the_core_imports_only_those_below_it() -> None:
    core = ROOT / "src" / "parallel_tracker"
    layer = {part: index for index, parts in enumerate(LAYERS) for part in parts}
    for file in core.rglob("*.py"):
        own = layer[file.relative_to(core).parts[0].removesuffix(".py")]
        for name in imports_of(file):
            package, _, rest = name.partition(".")
            if package == "parallel_tracker":
                assert layer.get(rest.partition(".")[0], layer["__init__"]) <= own, (file, name)


@pytest.mark.parametrize("package", PACKAGES)
def test_imports_point_one_way(package: str) -> None:
    names = imported(ROOT / PACKAGES[package] / package)
    assert "parallel_tracker" in names
    allowed = {package, "parallel_tracker", *ALLOWED[package]}
    assert names & {*PACKAGES, *TORCH, *ROS} <= allowed
    assert package.endswith("_ros") or not [n for n in names if n.endswith(("_msgs", "_srvs"))]


def test_the_wheel_tracks_by_itself_from_another_folder(
    recordings: dict[str, Path], box: Box, tmp_path: Path
) -> None:
    build = [
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--quiet",
        "--no-deps",
        f"--wheel-dir={tmp_path}",
    ]
    subprocess.run([*build, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    # Python looks in the working folder first.
    python = {"cwd": tmp_path / "site", "text": True}
    where = "import parallel_tracker.model.folder as m; print(m.SHIPPED_MODEL)"
    assert str(tmp_path) in subprocess.check_output([sys.executable, "-c", where], **python)
    track = ["track", recordings["video"], f"--box={box}", f"--bag={tmp_path / 'bag'}"]
    rows = subprocess.check_output([sys.executable, "-m", "parallel_tracker", *track], **python)
    assert rows.count("TRACKING") == 24
