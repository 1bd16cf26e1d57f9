GO ?= go
TESTFLAGS ?=
# Ginkgo's label filter for `make run`, as in LABELS='dtype:float16 && kernel:fast'.
LABELS ?=
# golangci-lint, ruff and mypy. They are installed at the default place when first needed.
LINTERS ?= .tools/lint/bin

CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
TOOLKIT := $(GO) run ./internal/toolkit/cmd/toolkit
export LABELS

.PHONY: run test lint generate worker toolkit

# Runs the specs on $KSPEC_DEVICE, and writes out/junit.xml and out/results.json.
run:
	cd specs && $(GO) test -timeout 30m -ginkgo.label-filter "$$LABELS"

# Runs every test and spec. Where NVRTC cannot be had, those that need it are skipped.
test:
	@if [ -n "$(CONDA)" ]; then $(TOOLKIT) >/dev/null; \
	else echo "There is no micromamba, mamba or conda: tests that need NVRTC run only if a CUDA toolkit is installed." >&2; fi
	$(GO) test -count=1 -timeout 15m $(TESTFLAGS) ./...

# The worker is behind the tag cuda, and needs the toolkit's headers after our shim.
lint: $(LINTERS)/golangci-lint
	root=$$($(TOOLKIT)) && \
	export CGO_ENABLED=1 CGO_CFLAGS="-w \"-I$(CURDIR)/internal/cuda/shim\" \"-I$$root/targets/$$(uname -m)-linux/include\" \"-I$$root/include\"" && \
	$(LINTERS)/golangci-lint run --allow-parallel-runners --build-tags cuda ./... && \
	$(GO) vet -tags cuda ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(GO) build ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 $(GO) build ./...
	$(LINTERS)/ruff check $(shell git ls-files '*.py')
	$(LINTERS)/mypy --ignore-missing-imports --disallow-untyped-defs $(shell git ls-files '*.py' ':!*/test_*.py')

.tools/lint/bin/golangci-lint:
	$(if $(CONDA),,$(error Installing the linters needs micromamba, mamba or conda; or set LINTERS to the folder that has them))
	$(CONDA) create -y -q -p "$(CURDIR)/.tools/lint" --override-channels -c conda-forge golangci-lint=2.12.2 ruff=0.16 mypy=2.3 python=3.11

# Compiles the shipped kernels to PTX again.
generate:
	$(GO) generate ./...

# Builds the CUDA worker in kspec's cache, where specs find it, and as bin/kspec-cuda, to copy to a machine without Go.
worker: toolkit
	$(GO) run ./internal/cuda/cmd/buildworker ""
	$(GO) run ./internal/cuda/cmd/buildworker bin/kspec-cuda

# Prints the root of the CUDA toolkit, which it installs from conda-forge if there is none.
toolkit:
	@$(TOOLKIT)
