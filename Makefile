PYTHON ?= python3
PIP := .venv/bin/python -m pip install --quiet
TORCH := torch==2.13.0
CPU_WHEELS := https://download.pytorch.org/whl/cpu
# With a sourced ROS 2, use its rclpy and the system packages that it needs. Without one, rclpy comes from pip.
SYSTEM := $(if $(ROS_DISTRO),--system-site-packages)
ROS := $(if $(ROS_DISTRO),,ros,)
FLAVOUR := $(or $(ROS_DISTRO),pip)

.PHONY: demo test lint

demo: .venv/demo-$(FLAVOUR)
	.venv/bin/depth-inpaint demo

test: .venv/test-$(FLAVOUR)
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .venv/bin/python -m pytest

lint: .venv/test-$(FLAVOUR)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

# With no GPU, insist on the CPU build: the default one brings gigabytes of CUDA.
.venv/torch-$(FLAVOUR):
	$(PYTHON) -m venv $(SYSTEM) .venv
	touch .venv/COLCON_IGNORE
	$(PIP) --upgrade pip
	if nvidia-smi -L >/dev/null 2>&1; then $(PIP) $(TORCH); \
	else $(PIP) --no-deps --no-index $(TORCH)+cpu 2>/dev/null || $(PIP) --no-deps --index-url $(CPU_WHEELS) $(TORCH); fi
	touch $@

.venv/demo-$(FLAVOUR): setup.py .venv/torch-$(FLAVOUR)
	$(PIP) --editable ".[$(ROS)recordings]"
	touch $@

.venv/test-$(FLAVOUR): setup.py .venv/demo-$(FLAVOUR)
	$(PIP) --editable ".[train,evaluate,test]"
	touch $@
