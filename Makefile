PYTHON ?= python3
BIN = .venv/bin

# What the tests run against: real compilers, emulators, servers, shells and a browser.
TEST_PACKAGES = build-essential chromium clang fish gcc-aarch64-linux-gnu libc6-dev-arm64-cross libsimde-dev \
	munge openssh-client openssh-server postgresql qemu-user slurm-client slurmctld slurmd tcsh

.PHONY: run test lint peers test-packages

run: .venv/installed
	$(BIN)/farm run --hosts all --method hybrid-node

test: .venv/installed-dev test-packages
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

peers: .venv/installed-peers
	$(BIN)/python -m benchmarks.peers --plot docs/peers.svg

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@ .venv/installed

test-packages:
	.ci/install-packages $(TEST_PACKAGES)
