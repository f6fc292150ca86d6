# A sourced ROS 2 needs its own Python, which .python-version must not override. Else rclpy's wheels stop at that version.
PYTHON ?= $(if $(ROS_DISTRO),$(shell cd / && python3 -c 'import sys; print(sys.executable)'),\
	$(or $(shell command -v python$(file < .python-version)),python3))
# More extras for the tests, as in EXTRAS=mapping,realsense. Tests of an extra that is missing are skipped.
EXTRAS ?=
PIP := .venv/bin/python -m pip install --quiet
WHEELS := https://download.pytorch.org/whl
# The GPU's compute capability, as in 86. Empty with no NVIDIA GPU, and on a Jetson, whose PyTorch comes from NVIDIA.
GPU := $(shell test -e /etc/nv_tegra_release || nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null \
	| sed -n '1s/^\([0-9]*\)\.\([0-9]\)$$/\1\2/p')
# With a sourced ROS 2, use its rclpy and the system packages that it needs. Without one, rclpy comes from pip.
SYSTEM := $(if $(ROS_DISTRO),--system-site-packages)
COMMA := ,
DEMO_EXTRAS := recordings$(if $(ROS_DISTRO),,$(COMMA)ros)$(if $(GPU),$(COMMA)gpu)
DONE := .venv/done-$(or $(ROS_DISTRO),pip)

.PHONY: demo test lint

demo: $(DONE)-demo
	.venv/bin/depth-inpaint demo

test: $(DONE)-test$(EXTRAS)
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .venv/bin/python -m pytest

lint: $(DONE)-test$(EXTRAS)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

$(DONE)-venv:
	$(PYTHON) -m venv $(SYSTEM) .venv
	touch .venv/COLCON_IGNORE
	$(PIP) --upgrade pip
	touch $@

# PyPI's build brings gigabytes of CUDA, and has no kernels below compute capability 7.5. It serves where no other is in reach.
$(DONE)-torch: $(DONE)-venv
ifeq ($(GPU),)
	$(PIP) --no-deps --retries 1 --index-url $(WHEELS)/cpu torch || $(PIP) torch
else
	$(PIP) torch $(shell test $(GPU) -ge 75 || echo --index-url $(WHEELS)/cu126)
endif
	touch $@

$(DONE)-demo: setup.py depth_inpaint_ros/dependencies.py $(DONE)-venv $(if $(GPU),$(DONE)-torch)
	$(PIP) --editable ".[$(DEMO_EXTRAS)]"
	touch $@

$(DONE)-test$(EXTRAS): $(DONE)-demo $(DONE)-torch
	$(PIP) --editable ".[train,evaluate,test$(EXTRAS:%=,%)]"
	touch $@
