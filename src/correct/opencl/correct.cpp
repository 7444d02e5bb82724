#include <array>

#include "correct/kernels.hpp"
#include "device/opencl/launch.hpp"

namespace raymill::opencl {

extern const char* const correct_text;

void correct(const ConstArray& raw, const CorrectionTables& tables, View3<float> corrected, Queue& queue) {
  // In the order of `DataType`.
  constexpr std::array types{"-DRAW=uchar", "-DRAW=char", "-DRAW=ushort",  "-DRAW=short", "-DRAW=uint",     "-DRAW=int",
                             "-DRAW=ulong", "-DRAW=long", "-DRAW_IS_HALF", "-DRAW=float", "-DRAW_IS_DOUBLE"};
  const auto [width, height] = tables.binning;
  const Code code{correct_text, types.at(std::size_t(raw.type)) + std::string(width * height > 1 ? " -DBINNED" : "")};
  const SampleRules& rules = tables.rules;
  launch_rows(queue, code, "correct", corrected.frames * corrected.rows, raw, corrected, rules.dark_level,
              rules.response_level, rules.least_signal, int{rules.take_logarithm}, rules.clip_low, rules.clip_high,
              tables.dark, tables.response, tables.series_stride, tables.blends, tables.polynomial.coefficients,
              tables.polynomial.terms, int(width), int(height), int{tables.as_transmission}, tables.counted_rows.begin,
              tables.counted_rows.end, tables.is_empty_row, tables.counts);
}

}  // namespace raymill::opencl
