PYTHON ?= python3
PYTHON310 ?= python3.10
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: all test lint test-yolov5 test-frameworks test-oneflow test-services test-install

# DVC refuses a dvc.lock that git ignores, so this run leaves none behind unless you have your own.
# --quiet also hides DVC's errors, so a failure is run again to show them.
all: .venv/ready
	@test -e .git || .venv/bin/dvc config --local core.no_scm true
	@test -e dvc.lock || trap 'rm -f dvc.lock' EXIT; .venv/bin/dvc repro --quiet || .venv/bin/dvc repro

test: .venv/ready
	.venv/bin/pytest -n 2

lint: .venv/dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

test-yolov5: .venv-yolov5/ready
	.venv-yolov5/bin/pytest -m yolov5

test-frameworks: .venv-yolov5/ready .venv-frameworks/mmdetection/ready .venv-frameworks/detectron2
	.venv-yolov5/bin/pytest -rs -m frameworks

test-oneflow: .venv-oneflow/ready
	.venv-oneflow/bin/pytest -m oneflow

# Needs chromium on the PATH.
test-services: .venv/dev
	.venv/bin/pytest -m 'ray or browser'

# Needs Python 3.10 and 3.13. The git URL installs the last commit.
test-install: .venv/dev
	.venv/bin/pytest -m install

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -q -c constraints.txt -e '.[test,onnx]'
	.venv/bin/python -m compileall -q pipeline
	@touch $@

.venv/dev: .venv/ready
	.venv/bin/pip install -q -c constraints.txt -e '.[test,onnx,dev,ray]'
	@touch $@

# YOLOv5 goes in first, as in a user's environment, so the tests show that anchorfit does not break it.
.venv-yolov5/ready: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-yolov5
	.venv-yolov5/bin/pip install -q -r benchmarks/requirements.txt
	.venv-yolov5/bin/pip install -q -c constraints.txt -e '.[test,onnx]'
	.venv-yolov5/bin/python -m compileall -q pipeline
	@touch $@

.venv-oneflow/ready: pyproject.toml constraints.txt
	$(PYTHON310) -m venv .venv-oneflow
	.venv-oneflow/bin/pip install -q -c constraints.txt -e '.[test,oneflow]'
	@touch $@

# Only the frameworks' Python code is needed, on top of the torch in .venv-yolov5.
.venv-frameworks/mmdetection/ready: tests/frameworks.txt | .venv-yolov5/ready
	rm -rf $(@D)
	.venv-yolov5/bin/pip install -q --no-deps --no-compile --target $(@D) -r tests/frameworks.txt
	@touch $@

# Detectron2 is not on PyPI. Without micromamba its tests skip.
.venv-frameworks/detectron2:
	if command -v micromamba >/dev/null; then \
	  micromamba create -q -y -p $(CURDIR)/$@ --override-channels -c conda-forge --no-deps 'detectron2=0.6=cpu*' \
	    || { rm -rf $@; exit 1; }; \
	fi
