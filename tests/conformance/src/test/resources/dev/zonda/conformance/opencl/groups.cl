// Local memory, barriers, atomics and what a group does together. Groups have 64 work-items.

kernel void tree_sum(global const int *in, global int *out) {
    local int sums[64];
    size_t l = get_local_id(0);
    sums[l] = in[get_global_id(0)];
    for (size_t span = get_local_size(0) / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < span) sums[l] += sums[l + span];
    }
    if (l == 0) out[get_group_id(0)] = sums[0];
}

__attribute__((reqd_work_group_size(8, 8, 1)))
kernel void tiled_transpose(global const int *in, global int *out, int n) {
    local int tile[8][9];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(get_group_id(0) * 8 + y) * n + get_group_id(1) * 8 + x] = tile[x][y];
}

kernel void histogram(global const int *in, global int *out) {
    local int bins[64];
    size_t l = get_local_id(0);
    bins[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[in[get_global_id(0)] & 63]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[l], bins[l]);
}

kernel void atomics(global const int *in, global atomic_int *out) {
    int x = in[get_global_id(0)];
    atomic_fetch_max(&out[0], x);
    atomic_fetch_min_explicit(&out[1], x, memory_order_relaxed);
    atomic_fetch_xor(&out[2], x);
    atomic_fetch_sub(&out[3], x);
    int seen = atomic_load(&out[4]);
    while (!atomic_compare_exchange_strong(&out[4], &seen, seen + 3)) {}
}

kernel void group_functions(global const int *in, global int *out) {
    size_t i = get_global_id(0);
    int x = in[i];
    out[5 * i] = work_group_scan_inclusive_add(x);
    out[5 * i + 1] = work_group_scan_exclusive_max(x);
    out[5 * i + 2] = work_group_reduce_min(x);
    out[5 * i + 3] = work_group_broadcast(x, 5);
    out[5 * i + 4] = work_group_any(x % 97 == 0) != 0;
}

kernel void asynchronous_copy(global const int *in, global int *out) {
    local int tile[64];
    event_t copied = async_work_group_copy(tile, in + get_group_id(0) * 64, 64, 0);
    wait_group_events(1, &copied);
    out[get_global_id(0)] = tile[63 - get_local_id(0)];
}

typedef struct { int scale; int offsets[2]; } Rule;

kernel void unusual_arguments(global const int *in, global int *out, local int *first, Rule rule, local int *second,
        int4 weights, char bias) {
    size_t l = get_local_id(0);
    first[l] = in[get_global_id(0)] * rule.scale;
    second[l] = rule.offsets[l & 1] + weights[l & 3];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = first[l ^ 1] + second[l ^ 2] + bias;
}
