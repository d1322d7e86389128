#!/usr/bin/env bash
# Fuzzes each TARGET for SECONDS, starting from the fixtures. Needs `cargo install cargo-fuzz`.
set -euo pipefail
cd "$(dirname "$0")"
[ $# -gt 0 ] || { echo "usage: $0 SECONDS [TARGET...]" >&2; exit 2; }
seconds=$1
shift
targets=("$@")
[ $# -gt 0 ] || mapfile -t targets < <(basename --suffix=.rs fuzz_targets/*.rs)

mkdir -p corpus/{aria_snapshot,locator,report,state,stylesheet,trace}
cp ../fixtures/traces/1.66.1/error-context.md corpus/aria_snapshot
cat ../fixtures/pages/*.txt | split --lines=1 --suffix-length=3 - corpus/locator/line-
cp ../fixtures/reports/junit/* ../fixtures/reports/playwright-1.66.1/shard-1/{results.json,junit.xml} corpus/report
unzip -p ../fixtures/reports/playwright-1.66.1/shard-1/blobs/*.zip report.jsonl >corpus/report/report.jsonl
cp seeds/*.json corpus/state
cp ../fixtures/pages/*.css corpus/stylesheet
for trace in ../fixtures/traces/*/strict.zip; do
  for log in '*-trace.trace' test.trace '*.network' '*.stacks'; do
    unzip -p "$trace" "$log"
    printf '\0'
  done >"corpus/trace/$(basename "$(dirname "$trace")")"
done

# The same versions as the product. Without a sanitizer, stable Rust will do; the crate has no unsafe code to check.
cp ../Cargo.lock .
for target in "${targets[@]}"; do
  cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$target" -- -max_total_time="$seconds" -timeout=10
done
