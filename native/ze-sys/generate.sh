#!/usr/bin/env bash
# Rewrites src/generated/ from Intel's headers, for the functions in functions.txt (each with the version that added it).
#
#   generate.sh INCLUDE     INCLUDE holds level_zero/ze_api.h, version 1.10 or later
#
# Needs perl, and bindgen 0.72 (`cargo install bindgen-cli`) with libclang.
set -euo pipefail
headers=$(realpath "${1:?usage: generate.sh INCLUDE}")/level_zero
cd "$(dirname "$0")"

# What no signature mentions: structures chained through pNext, and the values of flags.
structures='float_atomic_ext_properties|relaxed_allocation_limits_exp_desc'
flags='init|init_driver_type|device_property|device_module|device_fp|device_fp_atomic_ext|memory_access_cap'
flags+='|device_p2p_property|device_cache_property|command_queue_group_property|command_queue|command_list|event_pool'
flags+='|event_scope|fence|device_mem_alloc|host_mem_alloc|kernel|kernel_indirect_access|relaxed_allocation_limits_exp'

bindgen "$headers/ze_api.h" --no-doc-comments --no-layout-tests --no-prepend-enum-name --formatter none \
    --allowlist-function "$(cut -d' ' -f1 functions.txt | paste -sd'|')" \
    --allowlist-type "ze_($structures)_t|ze_($flags)_flag_t" |
    perl generate.pl functions.txt "$headers/ze_ddi.h" src/generated
