// Each core takes whole frames if they are small. Several share a large one, so that fewer are in memory at once.
#include <bit>

#include "device/cpu/cpu_device.hpp"
#include "registration/cpu/base_spectra.hpp"
#include "registration/cpu/pixels.hpp"
#include "registration/kernels.hpp"

namespace raymill::cpu {
namespace {

using namespace reg;

/// Matches one frame after another.
class Clerk {
 public:
  Clerk(const Plan& plan, Index cores, Carver& memory)
      : plan_(plan),
        setup_(plan.setup),
        tables_(plan.spectra->tables),
        t_(tables_.transform),
        desk_(t_, cores, memory),
        image_(memory.take<float>(t_.frame_floats).data()),
        spectrum_(memory.take<float>(t_.frame_floats).data()),
        surface_(memory.take<float>(t_.frame_floats).data()),
        turns_{memory.take<Complex>(t_.blocks * t_.lanes).data(), memory.take<Complex>(setup_.width / 2).data()},
        sums_(memory.take<RingSums>(t_.blocks * setup_.rings)),
        weights_(memory.take<float>(setup_.rings + most_lanes)),
        peaks_(memory.take<StripPeak>(t_.strips)),
        slopes_(memory.take<Slope>(t_.blocks)) {}

  static Index floats(const Plan& plan, Index cores) {
    Carver counter;
    const Clerk counted(plan, cores, counter);
    return counter.used();
  }

  FrameShift match(const ConstArray& frame) {
    desk_.prepare(frame, plan_.calibration, plan_, image_, surface_);
    if (!correlate({})) return verdict(setup_, {}, 0, true);
    const StripPeak peak = weigh_and_find_peak();
    Offset shift = shift_at(setup_, t_.summit_of(surface_, peak));
    if (setup_.recipe != Recipe::plain) shift = climb(shift, false);
    if (setup_.recipe == Recipe::precise && correlate(aim_at(setup_, shift))) shift = climb(shift, true);
    return verdict(setup_, shift, confidence_of(setup_, peak.value, peak.squares), false);
  }

 private:
  /// Makes the cross-spectrum and finds its weights, unless the frame is blank. The next sweep applies them.
  bool correlate(const Aim& aim) {
    if (!desk_.forward_down(image_, aim, spectrum_)) return false;
    const bool knows_shift = aim.level > 0;
    const BaseSpectra::Level& base = plan_.spectra->level(aim.level);
    const Index rings = setup_.rings;
    if (knows_shift) turns_.aim(t_, aim.shift);
    desk_.share(t_.blocks, [&](Index block, float* scratch) {
      t_.forward_across(spectrum_, block, scratch);
      const Index start = block * t_.block_floats;
      cross_with_base(tables_, {block, scratch, base.values.data() + start, spectrum_ + start}, knows_shift, turns_,
                      sums_.subspan(block * rings, rings), scratch + t_.line_floats);
    });
    for (Index block = 1; block < t_.blocks; ++block) {
      for (Index ring = 0; ring < rings; ++ring) sums_[ring] += sums_[block * rings + ring];
    }
    SpectrumSums all;
    for (Index ring = 0; ring < rings; ++ring) all.add(sums_[ring], base.rings[ring], ring >= setup_.first_corner);
    for (Index ring = 0; ring < rings; ++ring) {
      weights_[ring] = ring_weight(setup_, sums_[ring], base.rings[ring], all, knows_shift);
    }
    weights_[rings] = 0;
    pattern_ = fixed_pattern(setup_, all);
    return true;
  }

  /// Its squares are those of the whole surface.
  StripPeak weigh_and_find_peak() {
    desk_.share(t_.blocks, [&](Index block, float* scratch) {
      weigh_cross(tables_, weights_.data(), pattern_, block, spectrum_);
      t_.inverse_across(spectrum_, block, surface_, scratch);
    });
    desk_.share(t_.strips,
                [&](Index strip, float* scratch) { peaks_[strip] = t_.inverse_down(surface_, strip, scratch); });
    StripPeak peak = std::ranges::max(peaks_, {}, &StripPeak::value);
    peak.squares = 0;
    for (const StripPeak& part : peaks_) peak.squares += part.squares;
    return peak;
  }

  Offset climb(Offset shift, bool weighs_first) {
    for (int step = 0; step < newton_steps; ++step) {
      turns_.aim(t_, shift);
      desk_.share(t_.blocks, [&](Index block, float* /*scratch*/) {
        if (weighs_first && step == 0) weigh_cross(tables_, weights_.data(), pattern_, block, spectrum_);
        slopes_[block] = slope_of(t_, spectrum_, block, turns_);
      });
      Slope slope;
      for (const Slope& part : slopes_) slope += part;
      shift = newton_step(shift, slope);
    }
    return shift;
  }

  const Plan& plan_;
  const Setup& setup_;
  const SpectrumTables& tables_;
  const FrameTransform& t_;
  Desk desk_;
  float* image_;
  float* spectrum_;
  float* surface_;
  Turns turns_;
  std::span<RingSums> sums_;  ///< For each block and ring.
  std::span<float> weights_;
  float pattern_ = 0;
  std::span<StripPeak> peaks_;
  std::span<Slope> slopes_;
};

/// How many cores share a frame.
Index cores_for(const Plan& plan, Index most_frames) {
  constexpr Index floats_for_a_core = Index{1} << 21;
  const auto for_memory = Index(std::bit_ceil(std::uint64_t(ceil_div(Clerk::floats(plan, 1), floats_for_a_core))));
  return std::min(std::max(for_memory, thread_count() / most_frames), Desk::most_cores(plan.spectra->tables.transform));
}

class CpuMatcher final : public Matcher {
 public:
  CpuMatcher(const Plan& plan, Index most_frames, Layout& layout)
      : plan_(plan),
        cores_(cores_for(plan, most_frames)),
        team_(Clerk::floats(plan, cores_), std::min(most_frames, ceil_div(thread_count(), cores_)), layout) {
    layout.allow_for(plan.spectra->most_bytes());
  }

  void match(const ConstArray& frames, FrameShift* shifts, Workspace& workspace) const override {
    team_.for_each_item(frames.shape[0], workspace, [&](Index frame, float* memory) {
      Carver carver(memory);
      shifts[frame] = Clerk(plan_, cores_, carver).match(frame_of(frames, frame));
    });
  }

 private:
  const Plan& plan_;
  Index cores_;
  Team team_;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(const Plan& plan, Index most_frames, DataType /*type*/, Layout& layout) {
  return std::make_unique<CpuMatcher>(plan, most_frames, layout);
}

}  // namespace raymill::cpu
