// Each core takes whole frames.
#include "device/cpu/lanes.hpp"
#include "device/cpu/team.hpp"
#include "registration/cpu/pixels.hpp"
#include "registration/cpu/spectrum.hpp"
#include "registration/kernels.hpp"

namespace raymill::cpu {
namespace {

using namespace reg;

/// One core's memory.
struct Desk {
  Desk(const FrameTransform& t, float* memory)
      : image(memory),
        surface(image + t.image_floats),
        spectrum(surface + t.image_floats),
        scratch(spectrum + t.spectrum_floats),
        turns(reinterpret_cast<Complex*>(scratch + t.scratch_floats)),
        sums(reinterpret_cast<RingSums*>(turns + t.setup.width / 2), t.setup.rings),
        weights(reinterpret_cast<float*>(sums.data() + sums.size())) {}

  static Index floats(const FrameTransform& t) {
    const Index for_rings = (t.setup.rings + 1) * Index{sizeof(RingSums) / sizeof(float) + 1};
    return 2 * t.image_floats + t.spectrum_floats + t.scratch_floats + t.setup.width + for_rings;
  }

  float* image;
  float* surface;
  float* spectrum;
  float* scratch;
  Complex* turns;
  std::span<RingSums> sums;
  float* weights;
};

class CpuMatcher final : public Matcher {
 public:
  CpuMatcher(const Plan& plan, Index most_frames, Layout& layout)
      : plan_(plan),
        setup_(plan.setup),
        transform_(plan.setup, plan.calibration.weights),
        tables_(plan, transform_),
        team_(Desk::floats(transform_), most_frames, layout) {
    layout.allow_for((setup_.levels + 2) * transform_.spectrum_floats * Index{sizeof(float)});
  }

  void match(const ConstArray& frames, FrameShift* shifts, Workspace& workspace) const override {
    team_.for_each_item(frames.shape[0], workspace, [&](Index frame, float* memory) {
      const Box box{Range{frame, frame + 1}, {0, setup_.rows}, {0, setup_.columns}};
      shifts[frame] = match_one(crop(frames, box), Desk(transform_, memory));
    });
  }

 private:
  [[nodiscard]] FrameShift match_one(const ConstArray& frame, const Desk& desk) const {
    calibrate_frame(frame, plan_.calibration, transform_.image_at(desk.image));
    enhance_frame(plan_, transform_.image_at(desk.image), transform_.image_at(desk.surface));
    if (!correlate({}, desk)) return verdict(setup_, {}, 0, true);
    const auto [summit, squares] = transform_.find_peak(desk.spectrum, desk.surface, desk.scratch);
    Offset shift = shift_at(setup_, summit);
    if (setup_.recipe != Recipe::plain) shift = climb(shift, desk);
    if (setup_.recipe == Recipe::precise && correlate(aim_at(setup_, shift), desk)) shift = climb(shift, desk);
    return verdict(setup_, shift, confidence_of(setup_, summit.value, squares), false);
  }

  /// Leaves the weighted cross-spectrum on the desk, unless the frame is blank.
  [[nodiscard]] bool correlate(const Aim& aim, const Desk& desk) const {
    if (!transform_.forward(desk.image, aim, desk.spectrum, desk.scratch)) return false;
    cross_with_base(tables_, aim, desk.spectrum, desk.sums, desk.turns, desk.scratch);
    const BaseRing* base = &plan_.base_rings[Index{aim.level} * setup_.rings];
    SpectrumSums all;
    for (int ring = 0; ring < setup_.rings; ++ring) all.add(desk.sums[ring], base[ring], ring >= setup_.first_corner);
    for (int ring = 0; ring < setup_.rings; ++ring) {
      desk.weights[ring] = ring_weight(setup_, desk.sums[ring], base[ring], all, aim.level > 0);
    }
    desk.weights[setup_.rings] = 0;
    weigh_cross(tables_, desk.weights, fixed_pattern(setup_, all), desk.spectrum);
    return true;
  }

  [[nodiscard]] Offset climb(Offset shift, const Desk& desk) const {
    for (int step = 0; step < newton_steps; ++step) {
      shift = newton_step(shift, slope_at(transform_, desk.spectrum, shift, desk.turns));
    }
    return shift;
  }

  const Plan& plan_;
  Setup setup_;
  FrameTransform transform_;
  SpectrumTables tables_;
  Team team_;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(const Plan& plan, Index most_frames, DataType /*type*/, Layout& layout) {
  return std::make_unique<CpuMatcher>(plan, most_frames, layout);
}

}  // namespace raymill::cpu
