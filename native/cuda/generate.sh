#!/usr/bin/env bash
# Rewrites src/generated/ from NVIDIA's header, for the functions in functions.txt and the constants that src/ names.
# The list has exact symbols, such as cuMemAlloc_v2, and a driver for CUDA 11.4 must have each of those in Api.
#
#   generate.sh INCLUDE     INCLUDE holds cuda.h of CUDA 12.9 (PyPI's nvidia-cuda-runtime-cu12); 13 renames functions
#
# Needs perl, and bindgen 0.60 with libclang.
set -euo pipefail
headers=$(realpath "${1:?usage: generate.sh INCLUDE}")
cd "$(dirname "$0")"

# No signature mentions the types of these flags. A tensor map needs an alignment, and is declared in api.rs.
perl ../vendor/generate.pl "NVIDIA's cuda.h" 'CU(?:DA_ERROR)?_\w+|CUDA_SUCCESS' "$headers/cuda.h" \
    --allowlist-type 'CU(stream|event|memAttach)_flags' --blocklist-type 'CUtensorMap(_st)?'
