#include "device/cpu/fft.hpp"

// pocketfft is included below, inside a namespace, so the standard headers that it uses must come first.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <stdexcept>

#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/fft.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {

// Found before the C library's. pocketfft asks for sizes that are no multiple of the alignment, which sanitizers
// refuse.
inline void* aligned_alloc(std::size_t alignment, std::size_t bytes) {
  return std::aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
}

// Each instruction set gets its own copy of the library.
#undef PYTHONIC_INCLUDE_NUMPY_FFT_POCKETFFT_HPP
#undef POCKETFFT_HDRONLY_H
#define POCKETFFT_CACHE_SIZE 0
#define POCKETFFT_NO_MULTITHREADING
#include <pocketfft.hpp>

using Lanes = float __attribute__((vector_size(HWY_LANES(float) * sizeof(float))));
using ComplexLanes = pocketfft::detail::cmplx<Lanes>;

// pocketfft takes one work array from the heap in every call, and has no argument for it. For our vector types it is
// given the caller's scratch instead, through a pointer that means nothing outside that call.
thread_local float* lent_scratch = nullptr;

template <>
Lanes* pocketfft::detail::arr<Lanes>::ralloc(std::size_t /*num*/) {
  return reinterpret_cast<Lanes*>(lent_scratch);
}
template <>
ComplexLanes* pocketfft::detail::arr<ComplexLanes>::ralloc(std::size_t /*num*/) {
  return reinterpret_cast<ComplexLanes*>(lent_scratch);
}
template <>
void pocketfft::detail::arr<Lanes>::dealloc(Lanes* /*ptr*/) {}
template <>
void pocketfft::detail::arr<ComplexLanes>::dealloc(ComplexLanes* /*ptr*/) {}

namespace {

/// pocketfft leaves out the imaginary parts of the first and last frequencies, which are zero.
class RealFft final : public LaneFft {
 public:
  RealFft(Index length, bool forward) : plan_(length), length_(length), forward_(forward) {}

  void run(float* data, float* scratch) const override {
    auto* vectors = reinterpret_cast<Lanes*>(data);
    lent_scratch = scratch;
    if (!forward_) vectors[1] = vectors[0];
    plan_.exec(vectors + first_real_vector, 1.0F, forward_);
    if (!forward_) return;
    vectors[0] = vectors[1];
    vectors[1] = vectors[length_ + 1] = Lanes{};
  }

 private:
  pocketfft::detail::rfftp<float> plan_;
  Index length_;
  bool forward_;
};

class ComplexInverseFft final : public LaneFft {
 public:
  explicit ComplexInverseFft(Index length) : plan_(length) {}

  void run(float* data, float* scratch) const override {
    lent_scratch = scratch;
    plan_.exec(reinterpret_cast<ComplexLanes*>(data), 1.0F, pocketfft::BACKWARD);
  }

 private:
  pocketfft::detail::cfftp<float> plan_;
};

std::unique_ptr<LaneFft> make_real(Index length, bool forward) { return std::make_unique<RealFft>(length, forward); }
std::unique_ptr<LaneFft> make_complex(Index length) { return std::make_unique<ComplexInverseFft>(length); }

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(make_real);
HWY_EXPORT(make_complex);

std::unique_ptr<LaneFft> real_forward_fft(Index length) { return HWY_DYNAMIC_DISPATCH(make_real)(length, true); }
std::unique_ptr<LaneFft> real_inverse_fft(Index length) { return HWY_DYNAMIC_DISPATCH(make_real)(length, false); }
std::unique_ptr<LaneFft> complex_inverse_fft(Index length) { return HWY_DYNAMIC_DISPATCH(make_complex)(length); }

std::vector<std::complex<double>> real_spectrum(std::span<const double> values) {
  std::vector<std::complex<double>> spectrum(values.size() / 2 + 1);
  auto* parts = reinterpret_cast<double*>(spectrum.data());
  std::ranges::copy(values, parts + 1);
  HWY_STATIC_DISPATCH(pocketfft)::detail::rfftp<double>(values.size()).exec(parts + 1, 1.0, true);
  spectrum[0] = spectrum[0].imag();
  return spectrum;
}

}  // namespace raymill::cpu
#endif
