/* Names OpenBLAS's kernels; then, for each line of input, multiplies two square matrices and prints the seconds. */
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  size_t n = atoi(argv[1]);
  float *a = malloc(3 * n * n * sizeof(float)), *b = a + n * n, *c = b + n * n;
  for (size_t i = 0; i < 3 * n * n; i++) a[i] = rand() / (float)RAND_MAX;
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("%s, %d threads\n", openblas_get_config(), openblas_get_num_threads());
  while (getchar() != EOF) {
    double start = now();
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
    printf("%.9f\n", now() - start);
  }
  return 0;
}
