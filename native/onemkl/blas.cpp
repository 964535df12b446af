// oneMKL's BLAS, and SYCL's view of the contexts and queues that all the shims use.

#include <oneapi/mkl/blas.hpp>
#include <sycl/backend/opencl.hpp>
#include <sycl/ext/oneapi/backend/level_zero.hpp>

#include "shim.hpp"

namespace {

namespace blas = oneapi::mkl::blas::column_major;
using oneapi::mkl::transpose;
using oneapi::mkl::blas::compute_mode;

// These two repeat native/libraries/src/column_major.rs.
enum class Routine : std::int32_t { gemm, gemv, axpy, dot, nrm2 };

struct Call {
  Routine routine;
  Element input, output;
  bool tf32;
  std::int32_t batch, m, n, k;
  double alpha, beta;
  Operand a, b, c;
};
static_assert(sizeof(Call) == 120);

transpose way(const Operand& it) { return it.transposed ? transpose::trans : transpose::nontrans; }

template <typename In, typename Out, typename Scalar>
void gemm(sycl::queue& queue, const Call& call) {
  auto a = static_cast<const In*>(call.a.address), b = static_cast<const In*>(call.b.address);
  auto c = static_cast<Out*>(call.c.address);
  auto alpha = static_cast<Scalar>(call.alpha), beta = static_cast<Scalar>(call.beta);
  auto mode = call.tf32 ? compute_mode::float_to_tf32 | compute_mode::standard : compute_mode::standard;
  if (call.batch == 1) {
    blas::gemm(queue, way(call.a), way(call.b), call.m, call.n, call.k, alpha, a, call.a.leading, b, call.b.leading,
               beta, c, call.c.leading, mode);
  } else {
    blas::gemm_batch(queue, way(call.a), way(call.b), call.m, call.n, call.k, alpha, a, call.a.leading,
                     call.a.batch_stride, b, call.b.leading, call.b.batch_stride, beta, c, call.c.leading,
                     call.c.batch_stride, call.batch, mode);
  }
}

template <typename T>
void run(sycl::queue& queue, const Call& call) {
  auto a = static_cast<const T*>(call.a.address), b = static_cast<const T*>(call.b.address);
  auto c = static_cast<T*>(call.c.address);
  auto alpha = static_cast<T>(call.alpha), beta = static_cast<T>(call.beta);
  switch (call.routine) {
    case Routine::gemm:
      gemm<T, T, T>(queue, call);
      break;
    case Routine::gemv:
      blas::gemv(queue, way(call.a), call.m, call.n, alpha, a, call.a.leading, b, call.b.leading, beta, c,
                 call.c.leading);
      break;
    case Routine::axpy:
      blas::axpy(queue, call.n, alpha, a, call.a.leading, c, call.c.leading);
      break;
    case Routine::dot:
      blas::dot(queue, call.n, a, call.a.leading, b, call.b.leading, c);
      break;
    case Routine::nrm2:
      blas::nrm2(queue, call.n, a, call.a.leading, c);
      break;
  }
}

// SYCL's own handler for the failures of finished work ends the process.
void rethrow(sycl::exception_list errors) {
  for (const auto& error : errors) {
    std::rethrow_exception(error);
  }
}

constexpr auto opencl = sycl::backend::opencl;
constexpr auto level_zero = sycl::backend::ext_oneapi_level_zero;
constexpr auto keep = sycl::ext::oneapi::level_zero::ownership::keep;

}  // namespace

// `context` and `device` are OpenCL's or Level Zero's. The result lasts as long as the process.
EXPORT const char* zonda_onemkl_context(bool is_opencl, void* context, void* device, sycl::context** made) {
  return contained([&] {
    if (is_opencl) {
      *made = new sycl::context(sycl::make_context<opencl>(static_cast<cl_context>(context), rethrow));
      return;
    }
    // SYCL knows a handle only once it has listed the devices itself.
    sycl::platform::get_platforms();
    auto own = sycl::make_device<level_zero>(static_cast<ze_device_handle_t>(device));
    auto handle = static_cast<ze_context_handle_t>(context);
    *made = new sycl::context(sycl::make_context<level_zero>({handle, {own}, keep}, rethrow));
  });
}

// `native` is an in-order OpenCL queue, or an immediate command list. SYCL relies on a list's order if it is told to.
EXPORT const char* zonda_onemkl_queue(const sycl::context* context, void* native, bool in_order, sycl::queue** made) {
  return contained([&] {
    if (context->get_backend() == opencl) {
      *made = new sycl::queue(sycl::make_queue<opencl>(static_cast<cl_command_queue>(native), *context, rethrow));
      return;
    }
    auto properties = in_order ? sycl::property_list{sycl::property::queue::in_order()} : sycl::property_list{};
    sycl::backend_input_t<level_zero, sycl::queue> list(static_cast<ze_command_list_handle_t>(native),
                                                        context->get_devices().at(0), keep, properties);
    *made = new sycl::queue(sycl::make_queue<level_zero>(list, *context, rethrow));
  });
}

EXPORT const char* zonda_onemkl_release(sycl::queue* queue) {
  return contained([&] { delete queue; });
}

// Halves and bfloat16s are multiplied into floats, and bytes into ints.
EXPORT const char* zonda_onemkl_call(sycl::queue* queue, const Call* call, bool wait) {
  return contained([&] {
    switch (call->input) {
      case Element::f16:
        gemm<sycl::half, float, float>(*queue, *call);
        break;
      case Element::bf16:
        gemm<oneapi::mkl::bfloat16, float, float>(*queue, *call);
        break;
      case Element::i8:
        gemm<std::int8_t, std::int32_t, float>(*queue, *call);
        break;
      case Element::f32:
        run<float>(*queue, *call);
        break;
      case Element::f64:
        run<double>(*queue, *call);
        break;
    }
    wait ? queue->wait_and_throw() : queue->throw_asynchronous();
  });
}
