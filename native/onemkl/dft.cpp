// oneMKL's Fourier transforms.

#include <functional>
#include <memory>
#include <vector>

#include <oneapi/mkl/dft.hpp>

#include "shim.hpp"

namespace {

namespace dft = oneapi::mkl::dft;
using dft::config_param;

// It repeats native/libraries/src/onemkl/work.rs.
struct Transform {
  Element element;
  bool real, inverse, in_place;
  std::int64_t rank, sizes[3], batch, stride;
  double scale;
};
static_assert(sizeof(Transform) == 64);

// Takes the input and the output, and waits for the result.
using Plan = std::function<void(void*, void*)>;

template <typename Descriptor>
void lay_out(Descriptor& descriptor, const Transform& it, config_param strides, config_param distance, bool halved) {
  // The first is an offset.
  std::vector<std::int64_t> steps(it.rank + 1);
  auto step = it.stride;
  for (auto axis = it.rank - 1; axis >= 0; axis--) {
    steps[axis + 1] = step;
    step *= halved && axis == it.rank - 1 ? it.sizes[axis] / 2 + 1 : it.sizes[axis];
  }
  descriptor.set_value(strides, steps);
  descriptor.set_value(distance, it.stride == 1 ? step : 1);
}

template <typename T, dft::domain domain>
Plan commit(sycl::queue queue, const Transform& it) {
  constexpr auto precision = std::is_same_v<T, double> ? dft::precision::DOUBLE : dft::precision::SINGLE;
  auto descriptor = std::make_shared<dft::descriptor<precision, domain>>(std::vector(it.sizes, it.sizes + it.rank));
  auto placement = it.in_place ? dft::config_value::INPLACE : dft::config_value::NOT_INPLACE;
  descriptor->set_value(config_param::PLACEMENT, placement);
  descriptor->set_value(config_param::NUMBER_OF_TRANSFORMS, it.batch);
  descriptor->set_value(it.inverse ? config_param::BACKWARD_SCALE : config_param::FORWARD_SCALE, it.scale);
  lay_out(*descriptor, it, config_param::FWD_STRIDES, config_param::FWD_DISTANCE, false);
  lay_out(*descriptor, it, config_param::BWD_STRIDES, config_param::BWD_DISTANCE, it.real);
  descriptor->commit(queue);
  queue.wait_and_throw();
  return [=](void* input, void* output) mutable {
    auto from = static_cast<T*>(input), to = static_cast<T*>(output);
    if (it.in_place) {
      it.inverse ? dft::compute_backward(*descriptor, to) : dft::compute_forward(*descriptor, to);
    } else {
      it.inverse ? dft::compute_backward(*descriptor, from, to) : dft::compute_forward(*descriptor, from, to);
    }
    queue.wait_and_throw();
  };
}

template <typename T>
Plan commit(sycl::queue& queue, const Transform& it) {
  return it.real ? commit<T, dft::domain::REAL>(queue, it) : commit<T, dft::domain::COMPLEX>(queue, it);
}

}  // namespace

// A plan runs only on this queue. It owns its workspace, since oneMKL takes one from outside only on GPUs.
EXPORT const char* zonda_onemkl_plan(sycl::queue* queue, const Transform* it, Plan** made) {
  return contained([&] {
    *made = new Plan(it->element == Element::f64 ? commit<double>(*queue, *it) : commit<float>(*queue, *it));
  });
}

EXPORT const char* zonda_onemkl_transform(Plan* plan, void* input, void* output) {
  return contained([&] { (*plan)(input, output); });
}

EXPORT const char* zonda_onemkl_release_plan(Plan* plan) {
  return contained([&] { delete plan; });
}
