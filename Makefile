PYTHON ?= python3
ADELIE_PYTHON ?= python3.11
VENV := .venv
BIN := $(VENV)/bin
LASSO := $(BIN)/lasso
KERNEL_TYPES := $(wildcard lasso_cli/*/*.pxd)
BUILD_INPUTS := pyproject.toml setup.py $(KERNEL_TYPES) $(KERNEL_TYPES:.pxd=.py)
WK3 := data/wk3_kc_house_train_data.csv

.PHONY: demo course test lint data docs bench check-wheel check-installs clean

demo: $(VENV)/installed  ## three models and comparable sales, scored on the test file
	$(LASSO) run configs/demo.yaml
	@$(BIN)/python configs/demo_table.py

course: $(VENV)/installed $(WK3)  ## the course exercises, each question beside its answer
	$(LASSO) run configs/assignment2.yaml
	$(LASSO) run configs/assignment1.yaml
	$(LASSO) run configs/stat542.yaml

test: .venv-dev/installed $(WK3)
	.venv-dev/bin/pytest -q -n 2

lint: .venv-dev/installed
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy
	.venv-dev/bin/lint-imports

data: $(WK3)

docs: .venv-dev/installed  ## rewrite the command reference
	.venv-dev/bin/python docs/reference.py > docs/commands.md

bench: .venv-peers/installed  ## ARGS is timing cases or `markets DIR`; see benchmarks/run.py --help
	test -d .venv-bench || $(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -q .
ifeq ($(firstword $(ARGS)),markets)
	.venv-bench/bin/python benchmarks/run.py $(ARGS) --peers-python .venv-peers/bin/python
else
	-$(MAKE) .venv-adelie/installed
	.venv-bench/bin/python benchmarks/run.py --peers-python .venv-peers/bin/python \
		--adelie-python .venv-adelie/bin/python $(ARGS)
endif

check-wheel: .venv-dev/installed
	.venv-dev/bin/python tests/installs.py wheel

check-installs: .venv-dev/installed  ## wheel, sdist, git URL, no compiler, oldest dependencies
	.venv-dev/bin/python tests/installs.py

clean:
	rm -rf .venv* build dist out *.egg-info lasso_cli/*/*.so data/wk3_*.csv

$(WK3): data/kc_house_data.csv data/splits.json data/rebuild.py
	$(PYTHON) data/rebuild.py

# The tests' extras have an environment of their own: pandas starts more slowly beside pyarrow.
$(VENV)/installed: REQUIREMENTS = -e .
.venv-dev/installed: REQUIREMENTS = -e '.[test,lint]'
.venv-peers/installed: REQUIREMENTS = -r benchmarks/peers.txt
.venv-adelie/installed: override PYTHON = $(ADELIE_PYTHON)
.venv-adelie/installed: REQUIREMENTS = -r benchmarks/adelie.txt
$(VENV)/installed .venv-dev/installed: $(BUILD_INPUTS)
.venv-peers/installed: benchmarks/peers.txt
.venv-adelie/installed: benchmarks/adelie.txt

$(VENV)/installed .venv-dev/installed .venv-peers/installed .venv-adelie/installed:
	@echo "==> Creating the virtual environment $(@D)"
	$(PYTHON) -m venv $(@D)
	@echo "==> Installing into $(@D). Downloading and compiling can take a few minutes."
	$(@D)/bin/pip install $(REQUIREMENTS)
	@touch $@
	@echo "==> Installed. To use it: source $(@D)/bin/activate"
