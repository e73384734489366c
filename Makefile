# Needs only Python 3.11+ and make. Everything else goes into .tools/, .venv/ and a cache folder.
PYTHON ?= python3
KUBERNETES_VERSION ?= 1.34
TESTS ?= tests
VERSIONS ?= 1.30 1.31 1.32 1.33 1.34
CLUSTERS ?= 240
DIFFERENTIAL ?= tests/cluster/test_admission_model.py tests/cluster/test_quota_model.py \
	tests/cluster/test_rule_enforcement.py -k 'model or one_answer'
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
TAG ?= v$(VERSION)
IMAGE ?= resource-policy-operator
HELM = "$$($(BIN)/python -m tests.lab.binaries helm)"
export KUBERNETES_VERSION

UV := .tools/bin/uv
BIN := .venv/bin
ENV := .venv/.synced

.PHONY: help demo lab test lint check-monitoring differential soak bench generate lint-workflows \
	dist image release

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
	$(BIN)/pytest -q -n 4 --dist loadfile --no-loadscope-reorder $(TESTS)

lint: $(ENV) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-monitoring: $(ENV) ## Check the metrics and test the alerts; needs promtool on PATH
	$(BIN)/python -m tests.monitoring.promtool

lint-workflows: $(ENV) ## Run actionlint on the workflows
	"$$($(BIN)/python -m tests.lab.binaries actionlint)" .github/workflows/*.yaml

differential: $(ENV) ## Compare the models with the real scheduler, and with each API server of VERSIONS
	DIFFERENTIAL_CLUSTERS=$(CLUSTERS) $(BIN)/pytest -q -s tests/cluster/test_scheduling_model.py
	for version in $(VERSIONS); do \
	  KUBERNETES_VERSION=$$version DIFFERENTIAL_CASES=10000 $(BIN)/pytest -q -s $(DIFFERENTIAL) || exit; \
	done

soak: $(ENV) ## Run 2,000 random steps in a shared budget, and as many with the operator being killed
	SOAK_STEPS=2000 $(BIN)/pytest -q -rP tests/cluster/test_budget_soak.py --show-capture=no

bench: $(ENV) ## Run the benchmarks; ONLY="scale check" picks some
	@$(BIN)/python -m compileall -q operator
	$(BIN)/python -m tests.benchmarks $(ONLY) $(if $(CHART),--chart $(CHART))

generate: $(ENV) ## Write the CRDs, the admission policies, the chart and the dashboard
	$(BIN)/python -m codegen

dist: $(ENV) ## Build the wheel, the chart and install.yaml for IMAGE into dist/
	@test "$(TAG)" = "v$(VERSION)" || { echo "the tag $(TAG) is not v$(VERSION)"; exit 1; }
	rm -rf dist && mkdir dist && cp -r charts/resource-policy-operator dist/chart
	sed -i.bak 's|^  repository: .*|  repository: $(IMAGE)|' dist/chart/values.yaml && rm dist/chart/*.bak
	$(HELM) package dist/chart --destination dist && rm -r dist/chart
	sed 's|image: resource-policy-operator:|image: $(IMAGE):|' manifests/install.yaml > dist/install.yaml
	$(UV) build --quiet --wheel --python $(BIN)/python --out-dir dist

image: ## Build IMAGE for amd64 and arm64, and push it
	docker buildx build --platform linux/amd64,linux/arm64 --tag $(IMAGE):$(VERSION) --push .

release: dist image ## Push the image and the chart, and publish dist/ as the release TAG
	$(HELM) push dist/*.tgz oci://$(dir $(IMAGE))charts
	gh release create $(TAG) dist/* --generate-notes
