#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void doubles(global const double *in, global double2 *out, double scale) {
    size_t i = get_global_id(0);
    out[i] = (double2)(sin(in[i] * scale), exp(in[i]) + length((double2)(in[i], 1)));
}
