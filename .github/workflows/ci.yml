name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # The tests make an empty root and build an image, and Debian packages a Chromium that starts in a container.
    container:
      image: rust:1.95-bookworm
      options: --privileged
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - name: Install the remaining tools
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
          apt-get update -qq && apt-get install -qq python3-venv
          curl --fail --silent --location https://micro.mamba.pm/api/micromamba/linux-64/latest |
            tar -xj -C /usr/local bin/micromamba
      - run: .ci/run
