// OpenCL.std on floats.

kernel void transcendentals(global const float *in, global float *out) {
    size_t i = get_global_id(0);
    float x = in[i], size = fabs(x);
    float results[] = {
        sin(x), cos(x), tan(x), exp(x), log(size), pow(size, x), atan2(x, 2.0f), tanh(x), cbrt(x), hypot(x, 3.0f),
        pown(x, 5), rootn(x, 3), powr(size, 1.5f), atanpi(x), native_exp(x), half_recip(x),
    };
    for (int k = 0; k < 16; k++) out[16 * i + k] = results[k];
}

kernel void common_functions(global const float *in, global float *out) {
    size_t i = get_global_id(0);
    float x = in[i];
    float results[] = {
        clamp(x, -1.0f, 2.0f), degrees(x), mix(1.0f, 100.0f, fabs(x)), step(0.5f, x), smoothstep(-9.0f, 9.0f, x),
        sign(x), fdim(x, 1.0f), maxmag(x, -2.0f), logb(x), round(x), fmod(x, 0.75f), copysign(2.0f, x),
        isnormal(x), signbit(x), isnan(sqrt(x)), ldexp(x, 3),
    };
    for (int k = 0; k < 16; k++) out[16 * i + k] = results[k];
}

kernel void second_results(global const float *in, global float *out) {
    size_t i = get_global_id(0);
    global float *own = out + 10 * i;
    int exponent, quotient;
    own[0] = sincos(in[i], own + 1);
    own[2] = modf(in[i], own + 3);
    own[4] = fract(in[i], own + 5);
    own[6] = frexp(in[i], &exponent);
    own[7] = exponent;
    own[8] = remquo(in[i], 0.25f, &quotient);
    own[9] = quotient;
}

kernel void geometry(global const float *in, global float *out) {
    size_t i = get_global_id(0);
    float3 a = (float3)(in[i], 2, 3), b = (float3)(20, 0, 0.5f);
    vstore8((float8)(cross(a, b), dot(a, a), length(a), distance(a, b), normalize(a).x, fast_length(a.xy)), i, out);
}
