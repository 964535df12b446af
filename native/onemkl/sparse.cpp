// oneMKL's products of sparse matrices.

#include <oneapi/mkl/spblas.hpp>

#include "shim.hpp"

namespace {

namespace sparse = oneapi::mkl::sparse;

constexpr auto as_stored = oneapi::mkl::transpose::nontrans;

// It repeats native/libraries/src/onemkl/work.rs.
struct Product {
  Element element;
  std::int64_t m, n, k, entries;
  double alpha, beta;
  std::int32_t *row_starts, *columns;
  void *values, *x, *y;
  std::int64_t x_stride, y_stride;
};
static_assert(sizeof(Product) == 112);

template <typename T>
void multiply(sycl::queue& queue, sparse::matrix_handle_t a, const Product& it) {
  auto x = static_cast<const T*>(it.x);
  auto y = static_cast<T*>(it.y);
  auto alpha = static_cast<T>(it.alpha), beta = static_cast<T>(it.beta);
  auto ready = sparse::set_csr_data(queue, a, it.m, it.k, it.entries, oneapi::mkl::index_base::zero, it.row_starts,
                                    it.columns, static_cast<T*>(it.values));
  if (it.x_stride == 1 && it.y_stride == 1) {
    sparse::gemv(queue, as_stored, alpha, a, x, beta, y, {ready});
  } else {
    sparse::gemm(queue, oneapi::mkl::layout::row_major, as_stored, as_stored, alpha, a, x, it.n, it.x_stride, beta, y,
                 it.y_stride, {ready});
  }
}

}  // namespace

// The handle is not kept: oneMKL may copy a matrix into it, and the values can change between calls.
EXPORT const char* zonda_onemkl_multiply(sycl::queue* queue, const Product* it) {
  sparse::matrix_handle_t a = nullptr;
  auto failure = contained([&] {
    sparse::init_matrix_handle(&a);
    it->element == Element::f64 ? multiply<double>(*queue, a, *it) : multiply<float>(*queue, a, *it);
  });
  auto later = contained([&] {
    queue->wait();
    sparse::release_matrix_handle(*queue, &a);
    queue->wait_and_throw();
  });
  return failure ? failure : later;
}
