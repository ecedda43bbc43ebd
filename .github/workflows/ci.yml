name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # .ci/run installs Debian's packages, and some of its tests mount file systems under unshare.
    container:
      image: rust:1.95-bookworm
      options: --privileged --init --shm-size 1g
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Some steps clone the checkout, which another user owns.
      - run: git config --global --add safe.directory '*'
      - run: .ci/run

  library:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      # Some tests read the manual, and expect its line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: rustup default 1.95.0
      - run: cargo test --locked -p rimeid --lib --test library -F masked,metrics,schemars,tokio,tracing,typeid,ulid

  release:
    if: github.event_name != 'pull_request'
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(.ci/version)"
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: rustup default 1.95.0
      - run: .ci/release target/out
      - uses: actions/upload-artifact@v4
        with:
          name: rimeid-linux-${{ runner.arch }}
          path: target/out

  image:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: docker build -t rimeid .
      - run: docker run -d -p 127.0.0.1:8080:8080 -e RIMEID_STORE=/home/nonroot/store rimeid
      - run: curl -fsS --retry 20 --retry-delay 1 --retry-all-errors -X POST http://127.0.0.1:8080/ids
