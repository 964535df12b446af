#!/usr/bin/env bash
# Builds the workspace's libraries for a platform, on x86-64 Linux.
#
#   native/cross/build.sh PLATFORM PROFILE FOLDER CRATE...      such as: windows-x86_64 release out zonda-jni
#
# Windows on x86-64 needs MinGW. The rest needs pip to get Zig, which describes each system's C library, so that no SDK
# is needed. Without rustup's target, the standard library is built from its source, which comes from rustup's rust-src
# or else through micromamba.
set -euo pipefail

usage='usage: build.sh PLATFORM PROFILE FOLDER CRATE...'
platform=${1:?$usage} profile=${2:?$usage} folder=$(realpath --canonicalize-missing "${3:?$usage}")
crates=("${4:?$usage}" "${@:5}")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/zonda
zig=$cache/zig-0.14
cd "$(dirname "$0")/../.."
mkdir -p "$cache" "$folder"

need() {
  command -v "$1" > /dev/null || { echo "$1 is missing: $2" >&2; exit 1; }
}

# script FILE WORD...: writes a script that runs these words, followed by its own arguments.
script() {
  local file=$1
  shift
  printf '#!/usr/bin/env bash\nexec %s"$@"\n' "$(printf '%q ' "$@")" > "$file"
  chmod +x "$file"
}

install_zig() {
  if [ ! -x "$zig/bin/cargo-zigbuild" ]; then
    need python3 "install Debian's python3-pip"
    python3 -m pip install --quiet --disable-pip-version-check --target "$zig" 'ziglang==0.14.*' 'cargo-zigbuild==0.20.*'
  fi
}

# link_with_zig ZIG_TARGET: sets $linker.
link_with_zig() {
  install_zig
  # Rust passes a DLL's list of exports as -Wl,/FILE, which would be dropped. Zig takes it as a plain input.
  script "$zig/cc-$1" bash -c 'exec "${@/#-Wl,\//\/}"' - env CARGO_ZIGBUILD_ZIG_PATH="$zig/ziglang/zig" \
    "$zig/bin/cargo-zigbuild" zig cc -- -target "$1"
  linker=$zig/cc-$1
}

# Zig's own linker would export every symbol and keep the unused code, so Rust's gets Zig's list of what libSystem has.
link_for_macos() {
  install_zig
  export SDKROOT=$zig/macos MACOSX_DEPLOYMENT_TARGET=12.0
  mkdir -p "$SDKROOT/usr/lib"
  # Rust names all four. libSystem holds the first three, and nothing calls the last.
  for library in System c m iconv; do
    ln -sf "$zig/ziglang/lib/libc/darwin/libSystem.tbd" "$SDKROOT/usr/lib/lib$library.tbd"
  done
  linker=rust-lld
}

# The compiler's own folder may be read-only, so what it lacks goes in a private one.
build_standard_library() {
  local own root version host
  own=$(rustc --print sysroot) version=$(rustc --version | cut -d' ' -f2) host=$(rustc --print host-tuple)
  root=$cache/sysroot-$version
  export RUSTC_BOOTSTRAP=1
  if [ ! -x "$root/rustc" ]; then
    rm -rf "$root"
    if [ -d "$own/lib/rustlib/src" ]; then
      mkdir -p "$root/lib/rustlib"
      ln -s "$own/lib/rustlib/src" "$root/lib/rustlib/src"
    else
      need micromamba "install it, or run 'rustup target add $target'"
      micromamba create --quiet --yes --prefix "$root" --channel conda-forge --no-deps "rust-src=$version"
    fi
    ln -s "$own/lib/rustlib/$host" "$root/lib/rustlib/$host"
    mkdir -p "$root/lib/rustlib/x86_64-pc-windows-gnu/lib"
    for startup in rsbegin rsend; do
      rustc --target x86_64-pc-windows-gnu --emit obj -O -o "$root/lib/rustlib/x86_64-pc-windows-gnu/lib/$startup.o" \
        "$root/lib/rustlib/src/rust/library/rtstartup/$startup.rs"
    done
    script "$root/rustc" "$own/bin/rustc" --sysroot "$root"
  fi
  export RUSTC=$root/rustc
  options+=("-Zbuild-std=std,panic_unwind")
}

# Runs cargo, and copies the libraries that it reports.
build() {
  cargo "$1" --locked --profile "$profile" --message-format json-render-diagnostics "${@:2}" |
    sed -n 's/.*"kind":\["cdylib"\].*"filenames":\["\([^"]*\)".*/\1/p' |
    xargs --delimiter '\n' --no-run-if-empty cp --preserve=timestamps --target-directory "$folder"
}

processor=${platform##*-}
case $platform in
  linux-x86_64)
    # Only the last link differs from the usual build, so its folder is shared.
    link_with_zig x86_64-linux-gnu.2.17
    for crate in "${crates[@]}"; do build rustc --package "$crate" --lib -- -C "linker=$linker"; done
    exit
    ;;
  linux-aarch64)
    link_with_zig aarch64-linux-gnu.2.17
    target=aarch64-unknown-linux-gnu
    ;;
  linux-musl-x86_64 | linux-musl-aarch64)
    link_with_zig "$processor-linux-musl"
    target=$processor-unknown-linux-musl
    ;;
  macos-x86_64 | macos-aarch64)
    link_for_macos
    target=$processor-apple-darwin
    ;;
  windows-aarch64)
    link_with_zig aarch64-windows-gnu
    target=aarch64-pc-windows-gnullvm
    ;;
  windows-x86_64)
    need x86_64-w64-mingw32-gcc "install Debian's gcc-mingw-w64-x86-64-win32"
    linker=x86_64-w64-mingw32-gcc
    target=x86_64-pc-windows-gnu
    ;;
  *)
    echo "There is no platform $platform; there are linux, linux-musl, macos and windows, each with -x86_64 or -aarch64" >&2
    exit 1
    ;;
esac

variable=CARGO_TARGET_${target//-/_}_LINKER
export "${variable^^}=$linker"
options=(--target "$target" --target-dir "$cache/target-cross")
[ -d "$(rustc --print sysroot)/lib/rustlib/$target" ] || build_standard_library
build build "${options[@]}" "${crates[@]/#/--package=}"
