#!/usr/bin/env bash
# Fuzzes one target: run.sh class_file|ir|spirv [SECONDS]. It needs `cargo install --locked cargo-fuzz` and a C++ compiler.
# The corpus grows in build/fuzz/TARGET, which may be given more files. What fails is left in build/fuzz.
set -euo pipefail
target=${1:?usage: run.sh class_file|ir|spirv [SECONDS]}
crate=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$crate/../../build/fuzz"
cd "$crate/../../build/fuzz"

cargo run --quiet --package zonda-fuzz --example seeds
# These crates forbid unsafe code, so a sanitizer would only slow them down.
cargo fuzz run --fuzz-dir "$crate" --sanitizer none --debug-assertions --features libfuzzer "$target" "$target" -- \
    -max_total_time="${2:-600}" -timeout=10 -rss_limit_mb=2048 -artifact_prefix="$PWD/"
