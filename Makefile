PYTHON ?= python3
BIN := .venv/bin
# A file stays in one process, so that its tests share their fixtures.
PYTEST := $(BIN)/pytest --numprocesses auto --dist loadfile
RUST_SOURCES := Cargo.toml Cargo.lock $(shell find rust -type f)

export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(VIRTUAL_ENV)/bin/python

.PHONY: install demo test test-lowest test-baselines test-arm lint bench model check-install clean

install: .venv/.built

demo: install
	$(BIN)/htmrs demo

test: install .venv/.group-test
	cargo test --locked -p htmrs-core
	$(PYTEST)

# The lowest versions that pyproject.toml allows go first on the path, so nothing is compiled again.
# Plugins are named, since those of the newer versions behind them would not load. The tests on
# real data are left out, since they are slow and test the models rather than the libraries.
test-lowest: install .venv/.group-test .venv/.lowest
	HTMRS_DATA= PYTHONPATH=$(VIRTUAL_ENV)/lowest $(PYTEST) --disable-plugin-autoload -p xdist \
		--ignore tests/baselines -k 'not htmrs.baselines'

# PyPI's torch for Linux brings CUDA with it, and takes 6 GB.
test-baselines: install .venv/.group-test .venv/.baselines
	$(BIN)/pytest tests/baselines tests/test_docstrings.py -k baselines

# The core's tests on 64-bit Arm, under emulation. ARM_TESTS='' runs all, not just the vectorised parts.
# The dependencies are not optimised, since their Arm kernels take many minutes to compile.
ARM_TESTS ?= simd:: node:: ecg:: network::
test-arm:
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu' \
		cargo test --locked -p htmrs-core --lib --target aarch64-unknown-linux-gnu \
		--config 'profile.test.package."*".opt-level=0' -- $(ARM_TESTS)

lint: install .venv/.group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --no-deps -p htmrs-core

# Saves its results and sets them beside the last run's. BENCH='-k search' runs a part.
# OpenBLAS must pick its own kernels, or numpy would be an unfairly slow peer.
bench: install .venv/.group-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/pytest benches -q --benchmark-autosave \
		$(if $(wildcard .benchmarks/*/*.json),--benchmark-compare) --benchmark-max-time=0.3 \
		--benchmark-columns=min,median,rounds $(BENCH)

# Retrains the shipped models on the records in HTMRS_DATA, or else on downloaded ones.
model: install
	$(BIN)/python -m htmrs.evaluation.shipped_models

# Installs the sdist, the wheel and the last commit, each into an empty environment, and runs the demo.
check-install: .venv/.tools
	.ci/check-install

clean:
	rm -rf .venv target python/htmrs/_core.*.so

.venv/.tools:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1" "maturin>=1.9.4,<2"
	touch $@

.venv/.built: .venv/.tools pyproject.toml $(RUST_SOURCES)
	$(BIN)/maturin develop --release --locked --extras paper
	$(BIN)/python -m compileall -q python
	touch $@

.venv/.baselines: .venv/.built
	$(BIN)/maturin develop --release --locked --extras baselines
	touch $@

.venv/.lowest: pyproject.toml .venv/.group-lowest
	rm -rf .venv/lowest
	$(BIN)/uv pip install --target .venv/lowest --resolution lowest-direct --compile-bytecode \
		--requirements pyproject.toml --extra cluster --extra devices --extra paper
	touch $@

.venv/.group-%: .venv/.tools pyproject.toml
	$(BIN)/pip install --quiet --group $*
	touch $@
