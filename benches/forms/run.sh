#!/usr/bin/env bash
# Measures the size and latency of one net in each deployment format. Requires Linux, cc, arm-none-eabi-gcc,
# Node.js 26, and Rust's wasm32-unknown-unknown target.
set -euo pipefail
cd "$(dirname "$0")/../.."
cargo run --quiet --release --features csv,onnx --example export
output_directory=$PWD/target/forms
mkdir -p "$output_directory"

print_samples() { tail -n +2 examples/data/digits.csv; }

# Usage: print_row NAME FILE LATENCY
print_row() { printf '%s: %d kB, %s\n' "$1" $((($(wc -c <"$2") + 500) / 1000)) "$3"; }

# Usage: measure_native NAME LIBRARY
measure_native() {
    cc -O2 benches/forms/time.c "$2" -o "$output_directory/time"
    print_row "$1" "$2" "$(print_samples | "$output_directory/time")"
}

build_library() {
    cargo build --quiet --release --manifest-path benches/forms/Cargo.toml --target-dir "$output_directory" "$@"
}

print_row 'the MAT-file' target/examples/digits.mat 'not timed'
print_row 'the ONNX file' target/examples/digits.onnx 'not timed'
for feature in newp ''; do
    build_library --features "$feature"
    measure_native "${feature:-Rust source}, as a shared library" "$output_directory/release/libforms.so"
    RUSTFLAGS='-C target-feature=+simd128' build_library --features "$feature" --target wasm32-unknown-unknown
    wasm=$output_directory/wasm32-unknown-unknown/release/forms.wasm
    print_row "${feature:-Rust source}, in WebAssembly" "$wasm" "$(print_samples | node benches/forms/time.mjs "$wasm")"
done
cc -O2 -c target/examples/digits.c -o "$output_directory/digits.o"
measure_native 'C source, as an object file' "$output_directory/digits.o"
arm-none-eabi-gcc -O2 -mcpu=cortex-m4 -mthumb -ffreestanding -nostdlib -e digit target/examples/digits.c -lgcc \
    -o "$output_directory/m4"
arm-none-eabi-objcopy -O binary "$output_directory/m4" "$output_directory/m4.bin"
print_row 'C source, as flash for a Cortex-M4' "$output_directory/m4.bin" 'not timed'
