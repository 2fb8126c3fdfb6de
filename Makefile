# Every target sets up what it needs in .venv. Choose the interpreter with `make PYTHON=...`.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
PINS := pyproject.toml constraints.txt
# Home Assistant needs its own Python: a version for uv to find, or a path.
HOME_ASSISTANT_PYTHON ?= 3.13
SUBSCRIBERS ?= .venv/subscribers

.PHONY: app windows demo test integration lint bench soak models messages
# Two installs into one .venv must not overlap.
.NOTPARALLEL:

demo: .venv/demo.installed
	@$(BIN)/pibayes demo $(ARGS)

app: .venv/app.installed
	@$(BIN)/pibayes-trainer app $(ARGS)

windows: .venv/all.installed
	@$(BIN)/python deploy/windows/make_zip.py dist/pibayes-windows.zip

test: .venv/all.installed .venv/axe/installed
	$(BIN)/python -m pytest -n 4 $(ARGS)

integration: .venv/all.installed $(SUBSCRIBERS)/installed
	SUBSCRIBERS=$(SUBSCRIBERS) $(BIN)/python -m pytest tests/integration/subscribers.py $(ARGS)

lint: .venv/all.installed
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/bench.installed
	@$(BIN)/python tests/benchmarks/run.py $(ARGS)

soak: .venv/all.installed
	$(BIN)/python tests/benchmarks/soak.py $(ARGS)

models: .venv/all.installed
	set -e; for recipe in models/*.toml; do $(BIN)/pibayes-trainer train "$$recipe"; done

messages: .venv/all.installed
	$(BIN)/python tools/catalogues.py

# pip arrives last, so a set-up that failed half-way is tried again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"pibayes needs Python 3.11 or later. Name one like this: make demo PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/demo.installed: $(PINS) | $(BIN)/pip
	@echo "Installing pibayes, its page and the demo's broker into .venv ..."
	@$(INSTALL) --editable ".[demo,kiosk]"
	@touch $@

.venv/app.installed: $(PINS) | $(BIN)/pip
	@echo "Installing pibayes and the trainer into .venv ..."
	@$(INSTALL) --editable ".[trainer]"
	@touch $@

.venv/all.installed: $(PINS) | $(BIN)/pip
	@echo "Installing pibayes, the trainer and the test tools into .venv ..."
	@$(INSTALL) --editable ".[trainer,demo,kiosk,notify,ble,dev]"
	@touch $@ .venv/demo.installed .venv/app.installed

.venv/bench.installed: .venv/all.installed
	@echo "Installing the peers that pibayes is timed against into .venv ..."
	@$(INSTALL) --editable ".[bench]"
	@touch $@

# Without npm, the tests that need axe-core skip.
.venv/axe/installed: Makefile | $(BIN)/pip
	-npm install --silent --no-audit --no-fund --ignore-scripts --prefix $(@D) axe-core@4.14.1 && touch $@

# pip takes far too long over Home Assistant, so uv installs it.
$(SUBSCRIBERS)/installed: tests/integration/requirements.txt tests/integration/overrides.txt | $(BIN)/pip
	@echo "Installing Home Assistant and Node-RED into $(SUBSCRIBERS) ..."
	@$(INSTALL) --upgrade --target $(SUBSCRIBERS)/uv uv
	$(SUBSCRIBERS)/uv/bin/uv venv --quiet --clear --no-project --no-python-downloads \
		--python $(HOME_ASSISTANT_PYTHON) $(SUBSCRIBERS)/home-assistant
	$(SUBSCRIBERS)/uv/bin/uv pip install --quiet --python $(SUBSCRIBERS)/home-assistant \
		--requirements $< --overrides tests/integration/overrides.txt
	npm install --silent --no-audit --no-fund --prefix $(SUBSCRIBERS)/node-red node-red@4.1
	@touch $@
