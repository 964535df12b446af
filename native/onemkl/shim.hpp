// What the shims share. Each puts one domain of oneMKL behind a C interface, on a queue that Zonda owns, and is a
// library of its own, since a user may have only some of the domains. No exception gets past a shim.

#pragma once

#include <cstdint>
#include <exception>
#include <string>

#include <sycl/sycl.hpp>

#define EXPORT extern "C" __attribute__((visibility("default")))

// These two repeat native/libraries/src/call.rs and column_major.rs.
enum class Element : std::int32_t { f16, f32, f64, bf16, i8 };

struct Operand {
  void* address;
  std::int64_t batch_stride;
  std::int32_t leading;
  bool transposed;

  template <typename T>
  T* at(std::int64_t index) const {
    return static_cast<T*>(address) + index * batch_stride;
  }
};

// Gives null, or a message that lasts until this thread's next failure.
template <typename Body>
const char* contained(Body body) noexcept {
  static thread_local std::string message;
  try {
    body();
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
  } catch (...) {
    message = "an unknown exception";
  }
  return message.c_str();
}
