#include "filter/cpu.hpp"

#include <algorithm>
#include <array>

#include "correct/paganin/kernels.hpp"
#include "device/cpu/lanes.hpp"
#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "correct/paganin/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

#include "correct/vectors-inl.hpp"

void exponentiate(float* values, Index count) {
  for_each_vector(count, [&](auto d, Index i) HWY_ATTR {
    hn::StoreU(transmission_of(d, hn::LoadU(d, values + i), Domain::line_integrals), d, values + i);
  });
}

constexpr Index rows_at_once = 8;

/// Convolves down the one frame of `spectra`, a vector wide, in place. `strip` is scratch that keeps it in the cache.
void convolve_strip(View3<float> spectra, Range rows, const float* taps, Index halo, float* strip) {
  for (Index i = 0; i < round_up(rows.size(), rows_at_once) + 2 * halo; ++i) {
    const Index row = std::clamp<Index>(rows.begin - halo + i, 0, spectra.rows - 1);
    hn::Store(hn::Load(wide, spectra.row(0, row)), wide, strip + i * width);
  }
  for (Index first = 0; first < rows.size(); first += rows_at_once) {
    const float* centre = strip + (first + halo) * width;
    std::array<hn::Vec<decltype(wide)>, rows_at_once> sums;
    RM_UNROLL
    for (Index i = 0; i < rows_at_once; ++i) sums[i] = hn::Load(wide, taps) * hn::Load(wide, centre + i * width);
    for (Index offset = width; offset <= halo * width; offset += width) {
      const auto tap = hn::Load(wide, taps + offset);
      RM_UNROLL
      for (Index i = 0; i < rows_at_once; ++i) {
        const auto pair = hn::Load(wide, centre + i * width - offset) + hn::Load(wide, centre + i * width + offset);
        sums[i] = hn::MulAdd(tap, pair, sums[i]);
      }
    }
    RM_UNROLL
    for (Index i = 0; i < rows_at_once; ++i) {
      if (first + i < rows.size()) hn::Store(sums[i], wide, spectra.row(0, rows.begin + first + i));
    }
  }
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(exponentiate);
HWY_EXPORT(convolve_strip);

namespace {

/// For each vector of a row's spectrum, its taps by distance. Real and imaginary parts share a tap.
std::vector<float> taps_by_strip(const PaganinPlan& plan, Index pitch, Index lanes) {
  std::vector<float> taps(pitch * (plan.halo + 1));
  for (Index distance = 0; distance <= plan.halo; ++distance) {
    for (Index i = 0; i < 2 * plan.frequencies(); ++i) {
      taps[(i / lanes * (plan.halo + 1) + distance) * lanes + i % lanes] =
          (*plan.taps)[distance * plan.frequencies() + i / 2];
    }
  }
  return taps;
}

class Retriever final : public PhaseRetriever {
 public:
  Retriever(const PaganinPlan& plan, const Shape& most, Layout& layout)
      : plan_(plan),
        batches_(plan.row, 1, layout),
        inverse_(real_inverse_fft(plan.row.padded)),
        pitch_(round_up(2 * plan.frequencies(), most_lanes)),
        most_lines_(most[1] * std::clamp<Index>(samples_per_step(Backend::cpu) / (most[1] * pitch_), 1, most[0])),
        taps_(layout.table(taps_by_strip(plan, pitch_, batches_.lanes()))),
        spectra_(layout.zeroed<float>(most_lines_ * pitch_)),
        transformers_(2 * batches_.floats(), batches_.count(most_lines_), layout),
        convolvers_((most[1] + 2 * plan.halo + most_lanes) * batches_.lanes(), pitch_, layout) {
    layout.allow_for(fft_table_bytes(plan.row.padded));
  }

  void apply(View3<float> frames, const Range& rows, Workspace& workspace) const override {
    const Index step = most_lines_ / frames.rows;
    for (Index first = 0; first < frames.frames; first += step) {
      const View3<float> views = frames_of(frames, {first, std::min(first + step, frames.frames)});
      const View3<float> spectra{workspace[spectra_], views.frames, views.rows, pitch_};
      transform(views, spectra, workspace);
      convolve(spectra, rows, workspace);
      transform_back(spectra, rows, views, workspace);
    }
  }

 private:
  using RowPointers = std::array<float*, most_lanes>;

  /// A batch's share of `rows`, counted through all the frames, and then nulls.
  [[nodiscard]] RowPointers rows_of_batch(Index batch, View3<float> frames, const Range& rows) const {
    RowPointers pointers{};
    const Range lines = batches_.frames_of(batch, frames.frames * rows.size());
    for (Index line = lines.begin; line < lines.end; ++line) {
      pointers[line - lines.begin] = frames.row(line / rows.size(), rows.begin + line % rows.size());
    }
    return pointers;
  }

  void transform(View3<float> views, View3<float> spectra, const Workspace& workspace) const {
    const View3<float> lines{views.data, views.frames * views.rows, 1, views.columns};
    transformers_.for_each_item(batches_.count(lines.frames), workspace, [&](Index batch, float* lanes) {
      const Range own = batches_.frames_of(batch, lines.frames);
      if (plan_.input == Domain::line_integrals) {
        HWY_DYNAMIC_DISPATCH(exponentiate)(lines.row(own.begin, 0), own.size() * lines.columns);
      }
      batches_.transform(lines, own, lanes, lanes + batches_.floats());
      const RowPointers to = rows_of_batch(batch, spectra, {0, spectra.rows});
      lanes_to_rows(lanes, 2 * plan_.frequencies(), std::span(to).first(batches_.lanes()));
    });
  }

  void convolve(View3<float> spectra, const Range& rows, const Workspace& workspace) const {
    const Index lanes = batches_.lanes();
    constexpr Index run = 64;  // Floats. Neighbouring cache lines go to one thread.
    const Index runs = ceil_div(pitch_, run);
    convolvers_.for_each_item(spectra.frames * runs, workspace, [&](Index item, float* strip) {
      for (Index i = item % runs * run; i < std::min((item % runs + 1) * run, pitch_); i += lanes) {
        const View3<float> part{&spectra(item / runs, 0, i), 1, spectra.rows, lanes, 0, pitch_};
        HWY_DYNAMIC_DISPATCH(convolve_strip)(part, rows, workspace[taps_] + i * (plan_.halo + 1), plan_.halo, strip);
      }
    });
  }

  void transform_back(View3<float> spectra, const Range& rows, View3<float> views, const Workspace& workspace) const {
    const std::size_t count = batches_.lanes();
    transformers_.for_each_item(batches_.count(views.frames * rows.size()), workspace, [&](Index batch, float* lanes) {
      const RowPointers from = rows_of_batch(batch, spectra, rows);
      const RowPointers to = rows_of_batch(batch, views, rows);
      rows_to_lanes({from.data(), count}, 2 * plan_.frequencies(), lanes);
      inverse_->run(lanes, lanes + batches_.floats());
      lanes_to_rows(lanes + first_real_vector * count, views.columns, {to.data(), count});
    });
  }

  const PaganinPlan& plan_;
  RowBatches batches_;
  std::unique_ptr<LaneFft> inverse_;
  Index pitch_;
  Index most_lines_;
  Slot<const float> taps_;
  Slot<float> spectra_;
  Team transformers_;
  Team convolvers_;
};

}  // namespace

std::unique_ptr<PhaseRetriever> make_phase_retriever(const PaganinPlan& plan, const Shape& most, Layout& layout) {
  return std::make_unique<Retriever>(plan, most, layout);
}

}  // namespace raymill::cpu
#endif
