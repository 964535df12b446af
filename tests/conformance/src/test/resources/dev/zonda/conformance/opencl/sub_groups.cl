#pragma OPENCL EXTENSION cl_khr_subgroups : enable

kernel void sub_group_functions(global const int *in, global int4 *out) {
    size_t i = get_global_id(0);
    out[i] = (int4)(get_max_sub_group_size(), sub_group_reduce_add(in[i]), sub_group_scan_exclusive_add(in[i]),
        sub_group_broadcast(in[i], 1) + get_sub_group_id() * get_num_sub_groups());
}
