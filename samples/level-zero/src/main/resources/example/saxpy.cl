// The source of saxpy.spv:
//   clang-15 -c -cl-std=CL2.0 -target spir64 -O2 -emit-llvm -Xclang -no-opaque-pointers \
//     -Xclang -finclude-default-header saxpy.cl && llvm-spirv-15 --spirv-max-version=1.2 saxpy.bc

kernel void saxpy(float a, global const float *x, global float *y) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}
