// twice.spv is this, compiled as docs/cpu.md shows.
kernel void twice(global const long *context, global const char *from, global char *to, int header) {
    size_t i = get_global_id(0);
    if (i < context[0]) {
        ((global int *) (to + header))[i] = 2 * ((global const int *) (from + header))[i];
    }
}
