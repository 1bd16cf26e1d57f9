GO ?= go
TESTFLAGS ?=
# Ginkgo's label filter for `make run`, as in LABELS='dtype:float16 && kernel:fast'.
LABELS ?=
# golangci-lint, ruff and mypy. They are installed at the default place when first needed.
LINTERS ?= .tools/lint/bin

CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
TOOLKIT := $(GO) run ./internal/compile/toolkit/cmd/toolkit
export LABELS

.PHONY: run test lint test-outside test-ci test-jupyter test-lab kernelspec bench bench-check bench-emulator bench-gpu generate api toolkit worker dist

# Runs the specs on $KSPEC_DEVICE, and writes out/report.html, out/junit.xml and out/results.json.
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
	$(LINTERS)/golangci-lint run --allow-parallel-runners --build-tags ci,cuda,outside,browser ./... && \
	$(GO) vet -tags ci,cuda,outside,browser ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(GO) build ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 $(GO) build ./...
	$(LINTERS)/ruff check $(shell git ls-files '*.py')
	$(LINTERS)/mypy --ignore-missing-imports --disallow-untyped-defs $(shell git ls-files '*.py' ':!*/test_*.py' ':!*/testdata/*')

# Tests kspec from the outside: installed from a git URL and from the archive, beside real PyTorch, Triton, NumPy and pytest,
# and on whole programs.
test-outside: toolkit .tools/python/lib/python3.12/site-packages/triton
	PATH="$(CURDIR)/.tools/python/bin:$$PATH" $(GO) test -count=1 -timeout 15m -tags outside -skip 'TestBlocksRun$$' ./internal/repotest/install ./internal/repotest/manual ./internal/check/reference
	PATH="$(CURDIR)/.tools/python/bin:$$PATH" $(GO) test -count=1 -tags outside -run TorchAgrees ./internal/check/proof
	PATH="$(CURDIR)/.tools/python/bin:$$PATH" $(GO) test -count=1 -timeout 15m -tags outside -run UnderPython ./internal/host/triton
	$(GO) test -count=1 -timeout 15m -tags outside -run TestWholePrograms ./internal/cli

# Tests ci/ on a real Slurm, and the reports in Chromium and junitparser. .ci/run names the Debian packages that it needs.
test-ci: toolkit .tools/ci/bin/actionlint
	$(GO) test -count=1 -timeout 15m -tags ci ./ci
	cd ci/validate && PATH="$(CURDIR)/.tools/ci/bin:$$PATH" $(GO) test -count=1 ./...

# These test the Jupyter kernel with Jupyter's own clients, and with JupyterLab in Chromium, which must be installed.
WITH_JUPYTER := PATH="$(CURDIR)/.tools/jupyter/bin:$$PATH" JUPYTER_PATH="$(CURDIR)/out/jupyter/share/jupyter" KSPEC="$(CURDIR)/out/jupyter/kspec"

test-jupyter: kernelspec
	$(WITH_JUPYTER) .tools/jupyter/bin/python internal/jupyter/clients/test_clients.py -v

test-lab: kernelspec
	$(WITH_JUPYTER) $(GO) test -count=1 -timeout 15m -v -tags browser ./internal/jupyter/clients

kernelspec: toolkit .tools/jupyter/bin/python
	$(GO) build -o out/jupyter/kspec ./cmd/kspec
	out/jupyter/kspec jupyter install --prefix out/jupyter

# Times the softmax ladder on a GPU, into out/bench.*. Where PyTorch and Triton are installed, it then times
# the ladder again beside them, with one timer for all, into out/peers.*.
# With no GPU it times the emulator instead, beside that of the commit BASELINE.
PYTHON ?= python3
KSPEC ?= $(GO) run ./cmd/kspec
PEERFLAGS ?=
BASELINE ?= 8f95aeb
bench:
	@if nvidia-smi -L >/dev/null 2>&1; then $(MAKE) bench-gpu; else $(MAKE) bench-emulator; fi

bench-emulator:
	GO="$(GO)" scripts/bench_emulator.sh $(BASELINE)

# Times a passing check of each right kernel of the zoo, beside the commit BASELINE.
bench-check:
	mkdir -p out/baseline && git archive $(BASELINE) | tar -x -C out/baseline
	$(GO) build -C out/baseline -o ../kspec-baseline ./cmd/kspec && rm -r out/baseline
	$(GO) build -o out/kspec ./cmd/kspec
	scripts/bench_check.sh out/kspec-baseline out/kspec

bench-gpu:
	$(KSPEC) bench --json out/bench.json --csv out/bench.csv --benchstat out/bench.txt --svg out/bench.svg --png out/bench.png
	@if $(PYTHON) -c 'import torch, triton; assert torch.cuda.is_available()' 2>/dev/null; then \
		$(PYTHON) scripts/peers.py --kernel all --dtype float16 --shape ladder --json out/peers.json $(PEERFLAGS) && \
		$(KSPEC) report out/peers.json --csv out/peers.csv --svg out/peers.svg --png out/peers.png; \
	else echo "$(PYTHON) lacks PyTorch with CUDA, or Triton, so they were not timed." >&2; fi

# Compiles the shipped kernels to PTX again.
generate:
	$(GO) generate ./...

# Adds the commands, the flags and the exported names that the manual shows to api/, from which nothing may go.
api:
	KSPEC_RECORD_API=1 $(GO) test -count=1 -run AsRecorded ./internal/repotest/release ./internal/cli

# Prints the root of the CUDA toolkit, which it installs from conda-forge if there is none.
toolkit:
	@$(TOOLKIT)

# Builds the CUDA worker in kspec's cache, where specs find it, and as bin/kspec-cuda, to copy to a machine without Go.
worker: toolkit
	$(GO) run ./internal/cuda/cmd/buildworker ""
	$(GO) run ./internal/cuda/cmd/buildworker bin/kspec-cuda

# The worker of the archive is linked against an old C library, so that it starts on any distribution.
DIST ?= dist
MACHINE := $(shell uname -m)
SYSROOT := $(CURDIR)/.tools/sysroot/$(MACHINE)-conda-linux-gnu/sysroot
OLD_GLIBC := '-I$(SYSROOT)/usr/include' '-Wl,--sysroot=$(SYSROOT)' '-B$(SYSROOT)/usr/lib64' '-L$(SYSROOT)/usr/lib64' '-L$(SYSROOT)/lib64'

# Builds dist/kspec-linux-MACHINE.tar.gz, with both programs, for a machine that has no Go.
dist: toolkit .tools/sysroot
	stage=$$(mktemp -d) && trap 'rm -r "$$stage"' EXIT && \
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags='-s -w' -o "$$stage/kspec/kspec" ./cmd/kspec && \
	$(GO) build -o "$$stage/buildworker" ./internal/cuda/cmd/buildworker && \
	CC="$(CC) $(OLD_GLIBC)" "$$stage/buildworker" "$$stage/kspec/kspec-cuda" && \
	cp -R LICENSE README.md CHANGELOG.md docs examples "$$stage/kspec" && mkdir -p "$(DIST)" && \
	tar -czf "$(DIST)/kspec-linux-$(MACHINE).tar.gz" --owner=0 --group=0 -C "$$stage" kspec

# The tools that the targets above install when they first need them.
.tools/lint/bin/golangci-lint:
	$(if $(CONDA),,$(error Installing the linters needs micromamba, mamba or conda; or set LINTERS to the folder that has them))
	$(CONDA) create -y -q -p "$(CURDIR)/.tools/lint" --override-channels -c conda-forge golangci-lint=2.12.2 ruff=0.16 mypy=2.3 python=3.11

.tools/python/lib/python3.12/site-packages/triton:
	$(if $(CONDA),,$(error Installing Python's packages needs micromamba, mamba or conda))
	$(CONDA) create -y -q -p "$(CURDIR)/.tools/python" --override-channels -c conda-forge \
		python=3.12 numpy=2 ml_dtypes=0.5 safetensors=0.8 pytest pytest-xdist triton=3.6 'pytorch=2.*=cpu_generic*'

.tools/ci/bin/actionlint:
	$(if $(CONDA),,$(error Installing actionlint needs micromamba, mamba or conda))
	$(CONDA) create -y -q -p "$(CURDIR)/.tools/ci" --override-channels -c conda-forge actionlint=1.7.12 shellcheck=0.11

.tools/jupyter/bin/python:
	$(if $(CONDA),,$(error Installing Jupyter needs micromamba, mamba or conda))
	$(CONDA) create -y -q -p "$(CURDIR)/.tools/jupyter" --override-channels -c conda-forge jupyterlab=4.6 nbclient=0.11 jupyter_kernel_test=0.7

.tools/sysroot:
	$(if $(CONDA),,$(error Installing the C library to link against needs micromamba, mamba or conda))
	$(CONDA) create -y -q -p "$(CURDIR)/$@" --override-channels -c conda-forge sysroot_linux-$(subst x86_,,$(MACHINE))=2.17
