// The source of kernels.spv:
//   clang-15 -c -cl-std=CL2.0 -target spir64 -O2 -emit-llvm -Xclang -no-opaque-pointers \
//     -Xclang -finclude-default-header kernels.cl && llvm-spirv-15 --spirv-max-version=1.2 kernels.bc

int __attribute__((overloadable)) __spirv_SpecConstant(int id, int otherwise);

kernel void scale(global int *data, int amount) {
  data[get_global_id(0)] = data[get_global_id(0)] * __spirv_SpecConstant(7, 2) + amount;
}

kernel void reverse(global int *data, local int *tile) {
  tile[get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}
