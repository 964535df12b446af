// Each option gives a module that the built-in engines refuse.

#if defined IMAGE
kernel void refused(read_only image2d_t image, global float4 *out) { *out = read_imagef(image, (int2)(0, 0)); }
#elif defined RECURSION
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
kernel void refused(global int *out) { *out = fibonacci(*out); }
#elif defined IMPORT
int elsewhere(int n);
kernel void refused(global int *out) { *out = elsewhere(*out); }
#else
global int counter;
kernel void refused(global int *out) { *out = counter++; }
#endif
