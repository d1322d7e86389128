#!/usr/bin/env bash
# Records a page of 5,000 elements in Chromium, then times rebuilding and querying it.
set -euo pipefail
cd "$(dirname "$0")/.."

output=$(mktemp -d)
trap 'rm -rf "$output"' EXIT
node fixtures/pages/observe.cjs "$output" large.html
cargo run --quiet --release --example page_speed -- "$output/large-html.zip"
