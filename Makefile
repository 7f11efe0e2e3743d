# `make demo` and `make test` create .venv themselves. Data and model needs are in docs/development.md.

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
FLOORS := import tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
	print(*(each.replace('>=', '==') for each in project['dependencies']), sep='\n')
PUBLIC_AUDITS := helpfulness refusal representational_harm memorization math_reasoning offensiveness summary_quality
PUBLIC_AUDITS += refusal_judge instruction_following instruction_following_adversarial

# Container images often set this. Each of the many processes that the tests start would then compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs reports reproduce check-install check-llama-cpp check-raters notebook

demo: .venv/.core
	$(BIN)/validlens audit validity/stereotyping.py --out runs/stereotyping

# Two workers with one thread each are faster than one worker with every thread.
test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.docs
	$(BIN)/mkdocs build
	@echo "To read and search it: $(BIN)/python -m http.server --bind 127.0.0.1 --directory build/manual"

reports: report-stereotyping $(addprefix report-,$(PUBLIC_AUDITS))
	$(BIN)/python -m validity.stereotyping_revision
	$(BIN)/python -m validity.refusal_judge

# A report on public data is redacted, so that it quotes none of that data.
report-%: .venv/.dev
	$(BIN)/validlens audit validity/$*.py --out runs/$*
	$(BIN)/validlens report runs/$* $(if $(filter $*,$(PUBLIC_AUDITS)),--redact) --out reports/$*.html

notebook: .venv/.dev
	$(BIN)/jupyter nbconvert --execute --inplace --ExecutePreprocessor.record_timing=False docs/notebook.ipynb

reproduce: benchmark-reproduce

benchmark-%: .venv/.dev
	$(BIN)/python -m benchmarks.$* $(ARGS)

# Needs llama-server on the PATH, as from conda-forge's llama.cpp.
check-llama-cpp: .venv/.dev
	$(BIN)/pytest tests/instruments/backends/against_llama_cpp.py

check-raters: .venv/.dev
	VALIDLENS_FULL_TRIAL=1 $(BIN)/pytest tests/review/test_three_raters.py

# Runs the example in three new environments: with a wheel, with this repository by its git URL, and with the wheel and
# the oldest version that it allows of each dependency.
check-install: .venv/.dev
	set -e; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; \
	$(BIN)/python -m build --outdir "$$work/dist" >/dev/null; \
	$(BIN)/python -c "$(FLOORS)" >"$$work/floors.txt"; \
	check() { ( \
		cd "$$(mktemp -d -p "$$work")"; $(PYTHON) -m venv env; env/bin/pip install --quiet "$$@"; \
		if env/bin/pip show --quiet torch 2>/dev/null; then echo "torch was installed"; exit 1; fi; \
		env/bin/validlens --help >/dev/null; env/bin/validlens quick --help >/dev/null; env/bin/validlens init audit; \
		env/bin/validlens audit audit/validity/stereotyping.py --out audit/reports/run; \
	); }; \
	check "$$work"/dist/*.whl; \
	check "git+file://$(CURDIR)"; \
	check "$$work"/dist/*.whl --constraint "$$work/floors.txt"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[dev]"
	touch $@ .venv/.core

.venv/.docs: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[docs]"
	touch $@ .venv/.core
