// oneMKL's LAPACK.

#include <vector>

#include <oneapi/mkl/lapack.hpp>

#include "shim.hpp"

namespace {

namespace lapack = oneapi::mkl::lapack;

constexpr auto lower = oneapi::mkl::uplo::lower;
constexpr auto as_stored = oneapi::mkl::transpose::nontrans;
constexpr auto with_vectors = oneapi::mkl::job::vec;
constexpr auto all_vectors = oneapi::mkl::jobsvd::vectors;

// These two repeat native/libraries/src/call.rs and onemkl/work.rs.
enum class Factoring : std::int32_t { lu, lu_solve, cholesky, cholesky_solve, qr, qr_basis, eigh, svd };

struct Factors {
  Factoring routine;
  Element element;
  std::int64_t batch, m, n, width;
  Operand a, b, c, d;
  std::int32_t* statuses;
  void* workspace;
};
static_assert(sizeof(Factors) == 152);

// In elements.
template <typename T>
std::int64_t workspace(sycl::queue& queue, const Factors& it) {
  auto m = it.m, n = it.n;
  auto lda = it.a.leading;
  switch (it.routine) {
    case Factoring::lu:
      return lapack::getrf_scratchpad_size<T>(queue, m, n, lda);
    case Factoring::lu_solve:
      return lapack::getrs_scratchpad_size<T>(queue, as_stored, n, it.width, lda, it.c.leading);
    case Factoring::cholesky:
      return lapack::potrf_scratchpad_size<T>(queue, lower, n, lda);
    case Factoring::cholesky_solve:
      return lapack::potrs_scratchpad_size<T>(queue, lower, n, it.width, lda, it.b.leading);
    case Factoring::qr:
      return lapack::geqrf_scratchpad_size<T>(queue, m, n, lda);
    case Factoring::qr_basis:
      return lapack::orgqr_scratchpad_size<T>(queue, m, n, n, lda);
    case Factoring::eigh:
      return lapack::syevd_scratchpad_size<T>(queue, with_vectors, lower, n, lda);
    case Factoring::svd:
      return lapack::gesvd_scratchpad_size<T>(queue, all_vectors, all_vectors, m, n, lda, it.c.leading, it.d.leading);
  }
  throw std::invalid_argument("an unknown routine");
}

template <typename T>
sycl::event start(sycl::queue& queue, const Factors& it, std::int64_t index, std::int64_t size) {
  auto m = it.m, n = it.n;
  auto lda = it.a.leading;
  auto a = it.a.at<T>(index), b = it.b.at<T>(index), c = it.c.at<T>(index), room = static_cast<T*>(it.workspace);
  switch (it.routine) {
    case Factoring::lu:
      return lapack::getrf(queue, m, n, a, lda, it.b.at<std::int64_t>(index), room, size);
    case Factoring::lu_solve:
      return lapack::getrs(queue, as_stored, n, it.width, a, lda, it.b.at<std::int64_t>(index), c, it.c.leading, room,
                           size);
    case Factoring::cholesky:
      return lapack::potrf(queue, lower, n, a, lda, room, size);
    case Factoring::cholesky_solve:
      return lapack::potrs(queue, lower, n, it.width, a, lda, b, it.b.leading, room, size);
    case Factoring::qr:
      return lapack::geqrf(queue, m, n, a, lda, b, room, size);
    case Factoring::qr_basis:
      return lapack::orgqr(queue, m, n, n, a, lda, b, room, size);
    case Factoring::eigh:
      return lapack::syevd(queue, with_vectors, lower, n, a, lda, b, room, size);
    case Factoring::svd:
      return lapack::gesvd(queue, all_vectors, all_vectors, m, n, a, lda, b, c, it.c.leading, it.d.at<T>(index),
                           it.d.leading, room, size);
  }
  throw std::invalid_argument("an unknown routine");
}

// oneMKL gives a positive `info` as an exception, from the call or from the queue. So each matrix is waited for.
template <typename T>
void run(sycl::queue& queue, const Factors& it) {
  auto size = workspace<T>(queue, it);
  std::vector<std::int32_t> statuses(it.batch);
  for (std::int64_t index = 0; index < it.batch; index++) {
    try {
      start<T>(queue, it, index, size);
      queue.wait_and_throw();
    } catch (const lapack::computation_error& error) {
      statuses[index] = static_cast<std::int32_t>(error.info());
      queue.wait_and_throw();
    }
  }
  queue.copy(statuses.data(), it.statuses, statuses.size()).wait_and_throw();
}

}  // namespace

EXPORT const char* zonda_onemkl_workspace(sycl::queue* queue, const Factors* it, std::size_t* bytes) {
  return contained([&] {
    *bytes = it->element == Element::f64 ? workspace<double>(*queue, *it) * sizeof(double)
                                         : workspace<float>(*queue, *it) * sizeof(float);
  });
}

EXPORT const char* zonda_onemkl_factor(sycl::queue* queue, const Factors* it) {
  return contained([&] { it->element == Element::f64 ? run<double>(*queue, *it) : run<float>(*queue, *it); });
}
