# shellcheck shell=bash
# Set-up that the scripts share. It leaves the caller in the project's root.
#   HDF5_ROOT      the prefix of the HDF5 to use, instead of searching for one
#   BUILD_DIR      where to build (build-test); it is emptied when the options change
#   MESON_OPTIONS  more options for meson setup
set -euo pipefail
[ -z "${HDF5_ROOT:-}" ] || HDF5_ROOT=$(realpath -m "$HDF5_ROOT")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
BUILD_DIR=${BUILD_DIR:-build-test}

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

install_debian() {
    command -v apt-get >/dev/null || die "install the equivalent of these Debian packages: $*"
    local sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    say "Installing from Debian: $*"
    "${sudo[@]}" apt-get -qq update
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" >/dev/null
}

# need PACKAGE:PROGRAM-OR-HEADER...  installs the packages whose program or header is missing.
need() {
    local item missing=()
    for item; do
        case ${item#*:} in
        *.h) cc -E -I"${HDF5_ROOT:-/usr}/include" -include "${item#*:}" -x c /dev/null &>/dev/null ;;
        *) command -v "${item#*:}" >/dev/null ;;
        esac || missing+=("${item%%:*}")
    done
    [ ${#missing[@]} = 0 ] || install_debian "${missing[@]}"
}

need_for_tests() {
    need gcc:cc libc6-dev:stdio.h libcriterion-dev:criterion/criterion.h zlib1g-dev:zlib.h \
        g++:c++ gfortran:gfortran
}

# make_environment FILE PREFIX  does nothing if PREFIX was made from this very FILE.
make_environment() {
    local file=$1 prefix=$2 tool
    ! cmp -s "$file" "$prefix/made-from.yml" || return 0
    tool=$(type -P micromamba mamba conda | head -n 1) || true
    tool=${tool:-${MAMBA_EXE:-${CONDA_EXE:-}}}
    [ -n "$tool" ] || die "found neither HDF5 1.14 or later nor micromamba, mamba or conda:" \
        "install one of them, or set HDF5_ROOT"
    say "Making the conda-forge environment $prefix"
    rm -rf "$prefix"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$tool" env create --quiet --prefix "$prefix" --file "$file" >&2
    cp "$file" "$prefix/made-from.yml"
}

has_supported_hdf5() {
    [ -f "$1/include/H5public.h" ] && { [ -e "$1/lib/libhdf5.so" ] || [ -e "$1/lib64/libhdf5.so" ]; } &&
        awk '$1 == "#define" { value[$2] = $3 }
             END { exit value["H5_VERS_MAJOR"] * 100 + value["H5_VERS_MINOR"] < 114 }' "$1/include/H5public.h"
}

# Sets HDF5_ROOT, which stays empty where pkg-config knows the library.
find_hdf5() {
    local tool prefix prefixes=("${CONDA_PREFIX:-}")
    if [ -n "${HDF5_ROOT:-}" ]; then
        has_supported_hdf5 "$HDF5_ROOT" ||
            die "HDF5_ROOT=$HDF5_ROOT has no include/H5public.h and lib/libhdf5.so of HDF5 1.14 or later"
        return
    fi
    for tool in h5cc h5pcc h5dump; do
        ! tool=$(type -P "$tool") || prefixes+=("$(realpath "$(dirname "$tool")/..")")
    done
    for prefix in "${prefixes[@]}"; do
        if [ -n "$prefix" ] && has_supported_hdf5 "$prefix"; then
            HDF5_ROOT=$prefix
            return
        fi
    done
    HDF5_ROOT=
    if ! pkg-config --atleast-version=1.14 hdf5 2>/dev/null; then
        HDF5_ROOT=$PWD/.env/parallel
        make_environment scripts/environment.yml "$HDF5_ROOT"
    fi
}

# configure [MESON OPTION...]
configure() {
    local options=("$@") more
    read -ra more <<<"${MESON_OPTIONS:-}"
    find_hdf5
    [ -z "$HDF5_ROOT" ] || PATH=$HDF5_ROOT/bin:$PATH
    need gcc:cc libc6-dev:stdio.h meson:meson ninja-build:ninja pkg-config:pkg-config \
        libdeflate-dev:libdeflate.h libjansson-dev:jansson.h
    options+=("-Dhdf5_root=$HDF5_ROOT" "${more[@]}")
    [ "$(cat "$BUILD_DIR/configured-with" 2>/dev/null)" != "${options[*]}" ] || return 0
    say "Configuring $BUILD_DIR for the HDF5 of ${HDF5_ROOT:-pkg-config}"
    # Meson would keep the options of the earlier configuration, even with --wipe.
    [ ! -d "$BUILD_DIR/meson-private" ] || rm -rf "$BUILD_DIR"
    local log
    log=$(meson setup "$BUILD_DIR" "${options[@]}" 2>&1) || die "$log"
    grep WARNING <<<"$log" >&2 || true
    echo "${options[*]}" >"$BUILD_DIR/configured-with"
}

build() {
    say "Building $BUILD_DIR"
    ninja -C "$BUILD_DIR" --quiet
}
