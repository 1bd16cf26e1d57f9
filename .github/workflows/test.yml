# kspec's own tests and linters. kernels.yml, a copy of ci/github.yml, tests the shipped kernels.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # .ci/run installs Debian's packages.
    container:
      image: golang:1.26-bookworm
      # Slurm listens on the address of the host's name, which must be loopback.
      options: --hostname localhost
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD" && apt-get update && apt-get install -y bzip2
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
