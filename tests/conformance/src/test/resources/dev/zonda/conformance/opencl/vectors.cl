// Vector types, conversions and the integer functions.

kernel void swizzles(global const int4 *in, global int4 *out) {
    size_t i = get_global_id(0);
    int4 v = in[i];
    int8 both = (int8)(v.wzyx, v * 2);
    v.xz = both.odd.lo + both.hi.even;
    v[i & 3] += v[(i + 1) & 3];
    out[i] = v;
}

kernel void vector_selection(global const int4 *in, global int4 *out) {
    size_t i = get_global_id(0);
    int4 v = in[i];
    int4 larger = select(v, v.yzwx, v.yzwx > v);
    out[i] = bitselect(larger, shuffle(v, as_uint4(v)), (int4)0xff) + any(v) + 2 * all(v);
}

kernel void runs_of_three(global const int *in, global int *out) {
    size_t i = get_global_id(0);
    vstore3(vload3(i, in).zxy + (int3)(1, 2, 3), i, out);
}

kernel void saturated_bytes(global const int *in, global int *out) {
    size_t i = get_global_id(0);
    uchar4 pixel = as_uchar4(in[i]);
    out[i] = as_int(add_sat(convert_uchar4_sat(convert_int4(pixel) * 2 - 100), (uchar4)30));
}

kernel void integer_functions(global const int *in, global int *out) {
    size_t i = get_global_id(0);
    int x = in[i], y = in[i ^ 1], z = in[i ^ 2];
    long wide = upsample(x, (uint)y);
    int results[] = {
        abs(x), abs_diff(x, y), add_sat(x, y), sub_sat(x, y), sub_sat((uint)x, (uint)y), hadd(x, y), rhadd(x, y),
        clamp(x, -5, 1 << 20), clz(x), popcount(x), mad_hi(x, y, z), mad_sat(x >> 15, y >> 15, z), rotate(x, y),
        mad24(x >> 20, y >> 20, z), mul_hi((ulong)wide, (ulong)wide), mad_sat((uint)x >> 16, (uint)y >> 15, (uint)z),
    };
    for (int k = 0; k < 16; k++) out[16 * i + k] = results[k];
}

kernel void directed_rounding(global const int *in, global int4 *out) {
    size_t i = get_global_id(0);
    int x = in[i];
    out[i] = (int4)(as_int(convert_float_rtz(x)), as_int(convert_float_rtp(x)), as_int(convert_float_rtn(x)),
        convert_int_rte((x >> 12) * 0.25f));
}

kernel void halves(global const float *in, global float *out) {
    size_t i = get_global_id(0);
    ushort room[4];
    half *stored = (half *)room;
    vstore_half_rtn(in[i], 0, stored);
    vstore_half_rtp(in[i], 1, stored);
    vstore_half2((float2)(in[i], -in[i]), 1, stored);
    vstore4(vload_half4(0, stored), i, out);
}
