// Plain loops, which the compiler vectorises for each of Highway's instruction sets.
#include "io/write/halve.hpp"

#include "core/view.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/write/halve.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE T mean_of(const std::array<const T*, 4>& rows, Index left, Index right) {
  using Sum = std::conditional_t<std::is_integral_v<T>, unsigned, float>;
  Sum sum = 0;
  for (const T* row : rows) sum += static_cast<Sum>(row[left]) + static_cast<Sum>(row[right]);
  if constexpr (std::is_integral_v<T>) sum += 3 + sum / 8 % 2;
  return static_cast<T>(sum / 8);
}

template <class T>
void halve_rows(const std::array<const T*, 4> rows, Index columns, T* __restrict means) {
  for (Index pair = 0; pair < columns / 2; ++pair) means[pair] = mean_of(rows, 2 * pair, 2 * pair + 1);
  if (columns % 2 == 1) means[columns / 2] = mean_of(rows, columns - 1, columns - 1);
}

/// A value without a neighbour counts twice.
template <class T>
void halve_as(const ConstArray& from, const Array& to) {
  const View3<const T> fine = view_as<const T>(from);
  const View3<T> coarse = view_as<T>(to);
  for (Index frame = 0; frame < fine.frames; frame += 2) {
    const Index behind = std::min(frame + 1, fine.frames - 1);
    for (Index row = 0; row < fine.rows; row += 2) {
      const Index below = std::min(row + 1, fine.rows - 1);
      halve_rows<T>({fine.row(frame, row), fine.row(frame, below), fine.row(behind, row), fine.row(behind, below)},
                    fine.columns, coarse.row(frame / 2, row / 2));
    }
  }
}

void halve_any(const ConstArray& from, const Array& to) {
  if (from.type == DataType::float32) halve_as<float>(from, to);
  if (from.type == DataType::float16) halve_as<Half>(from, to);
  if (from.type == DataType::uint16) halve_as<std::uint16_t>(from, to);
  if (from.type == DataType::uint8) halve_as<std::uint8_t>(from, to);
}

}  // namespace
}  // namespace raymill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill {

HWY_EXPORT(halve_any);

void halve(const ConstArray& from, const Array& to) { HWY_DYNAMIC_DISPATCH(halve_any)(from, to); }

}  // namespace raymill
#endif
