# The kernel matrix for GitHub Actions. Copy it to .github/workflows/kernels.yml.
# The GPU lanes need self-hosted runners with the labels gpu and sm80 or sm90, and the repository variable KSPEC_GPUS=true.
name: kernels

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    # The worker runs wherever the C library is at least as new as this one's.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
      - run: ci/kspec-ci build
      # An artifact loses its files' modes, and an archive keeps them.
      - run: tar -cf programs.tar bin/ci
      - uses: actions/upload-artifact@v4
        with: {name: programs, path: programs.tar, overwrite: true}

  emulator:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v4
        with: {name: programs}
      - run: tar -xf programs.tar
      - run: ci/kspec-ci run emu ${{ matrix.shard }}/4
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: "shard-emu-${{ matrix.shard }}", path: out/ci/shards, overwrite: true}

  gpu:
    needs: build
    # Code from a fork must not run on your own machines.
    if: vars.KSPEC_GPUS == 'true' && (github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: [self-hosted, gpu, "${{ matrix.arch }}"]
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        arch: [sm80, sm90]
        cuda: ["12.2", "13.0"]
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v4
        with: {name: programs}
      - run: tar -xf programs.tar
      - run: ci/kspec-ci run ${{ matrix.arch }}-cuda${{ matrix.cuda }} ${{ matrix.shard }}/4
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: "shard-${{ matrix.arch }}-${{ matrix.cuda }}-${{ matrix.shard }}", path: out/ci/shards, overwrite: true}

  merge:
    needs: [build, emulator, gpu]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: programs}
      - uses: actions/download-artifact@v4
        with: {pattern: "shard-*", path: out/ci/shards, merge-multiple: true}
      - run: tar -xf programs.tar
      - if: needs.gpu.result != 'skipped'
        run: ci/kspec-ci merge 4 emu sm{80,90}-cuda{12.2,13.0}
      - if: needs.gpu.result == 'skipped'
        run: ci/kspec-ci merge 4 emu
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          overwrite: true
          path: |
            out/ci
            !out/ci/shards
