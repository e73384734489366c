# Needs only Python 3.11+ and make. Everything else goes into .tools/, .venv/ and a cache folder.
PYTHON ?= python3
KUBERNETES_VERSION ?= 1.34
TESTS ?= tests
export KUBERNETES_VERSION

UV := .tools/bin/uv
BIN := .venv/bin
ENV := .venv/.synced

.PHONY: help demo lab test lint check-monitoring differential bench generate

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-18s%s\n", $$1, $$2}' Makefile

$(UV):
	@echo "== Installing uv into .tools/"
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed" if sys.version_info < (3, 11) else 0)'
	@$(PYTHON) -m venv .tools
	@.tools/bin/pip install --quiet --disable-pip-version-check 'uv>=0.13,<0.14'

$(ENV): pyproject.toml uv.lock | $(UV)
	@echo "== Installing the locked dependencies into .venv/"
	@$(UV) sync --frozen --quiet --python .tools/bin/python
	@$(BIN)/python -m compileall -q operator
	@touch $@

demo: $(ENV) ## Show the operator at work on a local control plane
	@exec $(BIN)/python -m tests.lab.demo

lab: $(ENV) ## The same, and keep the cluster and a Prometheus up
	@exec $(BIN)/python -m tests.lab.demo --stay

test: $(ENV) ## Run all tests; KUBERNETES_VERSION=1.30 picks the older control plane
	$(BIN)/pytest -q -n 3 --dist loadfile $(TESTS)

lint: $(ENV) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-monitoring: $(ENV) ## Check the metrics and test the alerts; needs promtool on PATH
	$(BIN)/python -m tests.monitoring.promtool

differential: $(ENV) ## Compare the admission model with the API server on 10,000 cases
	DIFFERENTIAL_CASES=10000 $(BIN)/pytest -q -s tests/cluster/test_admission_model.py

bench: $(ENV) ## Run the benchmarks; ONLY="scale check" picks some
	$(BIN)/python -m tests.benchmarks $(ONLY) $(if $(CHART),--chart $(CHART))

generate: $(ENV) ## Write the CRD, the admission policies and the dashboard
	$(BIN)/python -m codegen
