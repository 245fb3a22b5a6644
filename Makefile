# Every target sets up what it needs, on a sourced ROS 2 or else on the pinned ROS 2 wheels.

SHELL := bash
PYTHON ?= python3
# More of pyproject.toml's extras, as in: make setup EXTRAS=tensorrt
EXTRAS ?=
ACTIVATE := . scripts/activate &&
WORKSPACE := ros2_ws/install/.built
WORKSPACE_FILES := $(shell find launch ros2_ws/src -type f -not -name '*.pyc')

# Passed through the environment, so that any file name survives the shell.
export SOURCE BOX TOPIC PORT

.PHONY: setup demo console test test-platforms test-arm test-slow test-gpu soak lint clean same-ros
.NOTPARALLEL:

setup: $(WORKSPACE) $(EXTRAS:%=.venv/.extra-%)

demo: setup
	@$(ACTIVATE) ros2_ws/install/parallel_tracker_ros/lib/parallel_tracker_ros/demo \
		--source="$$SOURCE" --box="$$BOX" --topic="$$TOPIC" --overwrite

console: setup
	@$(ACTIVATE) exec ros2_ws/install/parallel_tracker_ros/lib/parallel_tracker_ros/console_demo \
		--source="$$SOURCE" --box="$$BOX" --topic="$$TOPIC" $${PORT:+--port="$$PORT"}

test: lint
	$(ACTIVATE) OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist loadgroup

# The two long tests start first. The resolutions, which wait for the network, run beside them.
test-platforms: .venv/.extra-dev
	$(ACTIVATE) pytest -m platforms --numprocesses 4 --dist loadgroup -raP \
		tests/platforms/test_wheel.py tests/platforms/test_installs.py

test-arm: .venv/.extra-dev
	$(ACTIVATE) pytest -m arm --capture=no tests/platforms

test-slow: setup .venv/.development
	$(ACTIVATE) pytest -m slow

test-gpu: setup .venv/.development
	$(ACTIVATE) pytest -m gpu && python scripts/gpu_benchmark.py

soak: setup .venv/.development
	$(ACTIVATE) pytest -m soak --capture=no

lint: setup .venv/.development
	$(ACTIVATE) ruff check . && ruff format --check . && mypy

clean:
	rm -rf .venv ros2_ws/build ros2_ws/install ros2_ws/log

# Stops with the cause if .venv was made for another ROS 2 than this shell's.
same-ros:
	@test ! -f .venv/bin/activate || . scripts/activate

.venv/.runtime: pyproject.toml ros2_ws/jazzy-wheels.txt scripts/install.py | same-ros
	@echo "Installing the dependencies into .venv. The first time, this takes a few minutes"
	@$(PYTHON) scripts/install.py bags mavlink plots
	@touch $@

.venv/.development: .venv/.runtime
	$(PYTHON) scripts/install.py tensorrt labelling training dev
	@touch $@

# The script writes this file itself, to remember the extra.
.venv/.extra-%: .venv/.runtime
	$(PYTHON) scripts/install.py $*

# colcon runs as a module so that the node gets the environment's interpreter.
$(WORKSPACE): .venv/.runtime $(WORKSPACE_FILES)
	@echo "Building the ROS packages"
	@$(ACTIVATE) cd ros2_ws && mkdir -p log && { python -m colcon build --base-paths src \
		--cmake-args -DCMAKE_BUILD_TYPE=Release &> log/make.txt || ! cat log/make.txt; }
	@touch $@
