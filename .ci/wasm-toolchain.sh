# shellcheck shell=bash
# Sourced from the project's root. Puts a Rust that can build for the browser on the PATH: either
# `rustup target add` has been run, or micromamba fetches a toolchain that has the target.
target=wasm32-unknown-unknown
if [ ! -d "$(rustc --print target-libdir --target $target)" ]; then
    toolchain=$PWD/target/wasm-toolchain
    [ -x "$toolchain/bin/cargo" ] || micromamba create --quiet --yes --prefix "$toolchain" \
        --override-channels --channel conda-forge --no-deps rust=1.96 \
        "rust-std-$(rustc --print host-tuple)=1.96" "rust-std-$target=1.96"
    PATH=$toolchain/bin:$PATH
fi
