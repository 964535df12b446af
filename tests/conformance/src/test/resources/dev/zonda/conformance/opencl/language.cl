// Control flow, calls, pointers, structures and tables.

kernel void saxpy(global const float *x, global float *y, float a, int n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
}

kernel void collatz(global const int *in, global int *out) {
    size_t i = get_global_id(0);
    ulong x = (in[i] & 0xffff) + 1;
    int steps = 0;
    for (; x != 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
    out[i] = steps;
}

kernel void switches(global const int *in, global int *out) {
    size_t i = get_global_id(0);
    int x = in[i], sum = 0;
    for (int k = 0; k < 8; k++) {
        switch ((x >> 3 * k) % 7) {
        case 0: sum += 5;
        case 1: sum ^= k; break;
        case 3: continue;
        case 6: goto done;
        default: sum -= 7;
        }
        sum *= 3;
    }
done:
    out[i] = sum;
}

__attribute__((noinline)) int gcd(int a, int b) {
    while (b != 0) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

kernel void calls(global const int *in, global int *out) {
    size_t i = get_global_id(0);
    out[i] = gcd(in[i] & 0xfff, 360) + gcd(i, 84);
}

__attribute__((noinline)) void bump(int *anywhere, int by) { *anywhere += by; }

kernel void generic_pointers(global const int *in, global int *out) {
    local int shared[64];
    size_t i = get_global_id(0), l = get_local_id(0);
    int own = 1;
    shared[l] = 2;
    out[i] = 3;
    int *chosen = in[i] % 3 == 0 ? (int *)&own : in[i] % 3 == 1 ? (int *)&shared[l] : (int *)&out[i];
    bump(chosen, 10);
    bump(&own, 100);
    out[i] = out[i] * 1000000 + shared[l] * 1000 + own;
}

typedef struct { char tag; int count; short pair[2]; long total; } Record;

__attribute__((noinline)) Record advanced(Record record, int by) {
    record.count += by;
    record.pair[by & 1] = (short)by;
    record.total = (long)record.count * record.tag;
    return record;
}

kernel void structures(global const int *in, global Record *out) {
    size_t i = get_global_id(0);
    Record first = {3, i, {1, 2}, 0};
    Record second = advanced(first, in[i]);
    second.count -= first.count;
    out[i] = second;
}

typedef struct __attribute__((packed)) { uchar tag; uint word; } Packed;

kernel void packed_structures(global const Packed *in, global int *out) {
    size_t i = get_global_id(0);
    out[i] = in[i / 2].word + in[i / 2].tag;
}

constant short PRIMES[8] = {2, 3, 5, 7, 11, 13, 17, 19};
constant struct { int scale; char offsets[3]; } RULES[2] = {{10, {1, 2, 3}}, {-10, {4, 5, 6}}};

kernel void constant_tables(constant int *in, global int *out) {
    size_t i = get_global_id(0);
    uint x = in[i];
    out[i] = PRIMES[x % 8] * RULES[x >> 31].scale + RULES[i & 1].offsets[x % 3];
}

kernel void private_arrays(global const int *in, global int *out) {
    size_t i = get_global_id(0);
    int counts[16] = {0}, weights[4] = {1, 10, 100, 1000};
    for (uint x = in[i]; x != 0; x >>= 4) counts[x & 15]++;
    int sum = 0;
    for (int *p = counts; p < counts + 16; p++) sum += *p * weights[(p - counts) & 3];
    out[i] = sum;
}

kernel void three_dimensions(global const int *in, global int *out) {
    out[get_global_linear_id()] = in[get_local_linear_id()] + get_group_id(1) * 7 + get_global_id(2) * get_num_groups(0)
        + get_global_size(1) + get_global_offset(0);
}

kernel void matrix_product(global const int *in, global int *out, int n) {
    int column = get_global_id(0), row = get_global_id(1), sum = 0;
    for (int k = 0; k < n; k++) sum += in[row * n + k] * in[k * n + column];
    out[row * n + column] = sum;
}
