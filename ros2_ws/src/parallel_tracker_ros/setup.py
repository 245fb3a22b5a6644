from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "parallel_tracker_ros"
# `launch` is a link to the folder at the project's root.
LAUNCH_FILES = sorted(str(path) for path in Path("launch").glob("*.*"))
if not any(name.endswith(".launch.py") for name in LAUNCH_FILES):
    raise SystemExit(f"no launch files in {Path('launch').resolve()}: build from a whole clone")

setup(
    name=PACKAGE,
    version="0.1.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", LAUNCH_FILES),
    ],
    entry_points={
        "console_scripts": [
            f"tracker_node = {PACKAGE}.node.main:main",
            f"replay_player = {PACKAGE}.replay.player:main",
            f"replay_check = {PACKAGE}.replay.entry_points:check",
            f"demo = {PACKAGE}.replay.entry_points:demo",
            f"console = {PACKAGE}.bridges.console.main:main",
            f"console_demo = {PACKAGE}.replay.entry_points:console_demo",
            f"mavlink_bridge = {PACKAGE}.bridges.mavlink.main:main",
            f"ground_publisher = {PACKAGE}.bridges.ground.main:main",
            f"gimbal_example = {PACKAGE}.examples.gimbal:main",
        ],
        "parallel_tracker.benchmarks": [
            f"node = {PACKAGE}.replay.entry_points:benchmark",
            f"operator = {PACKAGE}.replay.entry_points:operator_benchmark",
        ],
    },
)
