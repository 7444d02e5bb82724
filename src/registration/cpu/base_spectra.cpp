#include "registration/cpu/base_spectra.hpp"

#include <tbb/task_arena.h>

#include "core/fail.hpp"
#include "registration/line_pattern.hpp"

namespace raymill::cpu {
namespace {

/// Calls `work` with a desk for as many cores as a frame keeps busy.
template <class Work>
void at_a_desk(const FrameTransform& transform, BlockCache& pages, const Work& work) {
  const Index cores = Desk::most_cores(transform);
  Carver counter;
  const Desk counted(transform, cores, counter);
  const LargeFloats memory(pages, counter.used());
  Carver carver(memory.data());
  work(Desk(transform, cores, carver));
}

}  // namespace

BaseSpectra::BaseSpectra(const reg::Plan& plan, reg::ImageView base, std::shared_ptr<BlockCache> pages)
    : tables(plan), pages_(std::move(pages)), kept_(plan.setup.levels) {
  std::vector<reg::ImageView> sources{base};
  if (const auto& lines = plan.calibration.lines; lines && plan.setup.recipe != Recipe::plain) {
    lines_ = lines->kinds;
    sources.insert(sources.end(), lines->halves->begin(), lines->halves->end());
  }
  at_a_desk(tables.transform, *pages_, [&](const Desk& desk) {
    const LargeFloats spare = plan.smoothing.empty() ? LargeFloats() : take_frame();
    for (const reg::ImageView source : sources) {
      desk.prepare(source.array(), {}, plan, images_.emplace_back(take_frame()).data(), spare.data());
    }
    if (!make(0, desk, kept_[0].level)) reject("the base is blank: all of its pixels that count are equal");
  });
  kept_[0].is_made = true;
}

const BaseSpectra::Level& BaseSpectra::level(int number) const {
  Kept& kept = kept_[number];
  if (kept.is_made) return kept.level;
  const std::scoped_lock lock(kept.making);
  if (!kept.is_made) {
    // While it waits for its parts, this thread must not take up a frame that asks for the same level.
    tbb::this_task_arena::isolate(
        [&] { at_a_desk(tables.transform, *pages_, [&](const Desk& desk) { make(number, desk, kept.level); }); });
    kept.is_made = true;
  }
  return kept.level;
}

std::vector<reg::BaseRing> BaseSpectra::write_levels(int levels, std::vector<reg::Complex>& bins) const {
  const FrameTransform& t = tables.transform;
  std::vector<reg::BaseRing> rings;
  at_a_desk(t, *pages_, [&](const Desk& desk) {
    Level passing;
    for (int number = 0; number < levels; ++number) {
      const bool is_kept = kept_[number].is_made;
      for_each_item(2, [&](Index task) {
        if (task == 0) bins.resize(bins.size() + t.setup.bins());  // One core clears it meanwhile.
        if (task == 1 && !is_kept) make(number, desk, passing);
      });
      const Level& level = is_kept ? kept_[number].level : passing;
      rings.insert(rings.end(), level.rings.begin(), level.rings.end());
      const float* from = level.values.data();
      reg::Complex* to = &bins[bins.size() - t.setup.bins()];
      desk.share(t.blocks, [&, lanes = t.lanes](Index block, float* /*scratch*/) {
        t.for_each_place(block, [=](Index bin, Index place) { to[bin] = {from[place], from[place + lanes]}; });
      });
    }
  });
  return rings;
}

Index BaseSpectra::most_bytes() const {
  return (std::ssize(kept_) + 2 * std::ssize(images_)) * tables.transform.frame_floats * Index{sizeof(float)};
}

bool BaseSpectra::make(int number, const Desk& desk, Level& level) const {
  const FrameTransform& t = tables.transform;
  if (level.values.data() == nullptr) level.values = take_frame();
  const bool varies = transform(images_[0].data(), number, desk, level.values.data());
  if (images_.size() > 1) {
    const std::array halves{take_frame(), take_frame()};
    for (int half = 0; half < 2; ++half) transform(images_[1 + half].data(), number, desk, halves[half].data());
    reg::drop_line_pattern(t, lines_, {halves[0].data(), halves[1].data()}, level.values.data());
  }
  level.rings = rings_of(level.values.data(), desk);
  return varies;
}

/// Conjugated, and without the mean and the Nyquist lines. All zero where the pixels under the window are equal.
bool BaseSpectra::transform(const float* image, int number, const Desk& desk, float* spectrum) const {
  const FrameTransform& t = tables.transform;
  if (!desk.forward_down(image, {number}, spectrum)) {
    std::fill_n(spectrum, t.frame_floats, 0.F);
    return false;
  }
  desk.share(t.blocks, [&, lanes = t.lanes](Index block, float* line) {
    t.forward_across(spectrum, block, line);
    for (float* im = line + lanes; im < line + 2 * t.setup.width * lanes; im += 2 * lanes) {
      std::transform(im, im + lanes, im, std::negate());
    }
    std::fill_n(line + t.setup.width * lanes, 2 * lanes, 0.F);
    std::copy_n(line, 2 * t.setup.width * lanes, spectrum + block * t.block_floats);
  });
  spectrum[0] = spectrum[t.lanes] = 0;
  return true;
}

std::vector<reg::BaseRing> BaseSpectra::rings_of(const float* spectrum, const Desk& desk) const {
  struct Total {
    double power = 0;
    Index bins = 0;
  };
  const FrameTransform& t = tables.transform;
  const Index rings = t.setup.rings;
  std::vector<Total> totals(t.blocks * rings);
  desk.share(t.blocks, [&, lanes = t.lanes](Index block, float* powers) {
    const float* values = spectrum + block * t.block_floats;
    const auto power_at = [=](Index kx, Index lane) {
      return reg::power_of({values[2 * kx * lanes + lane], values[(2 * kx + 1) * lanes + lane]});
    };
    for (Index lane = 0; lane < lanes; ++lane) powers[lane] = power_at(0, lane);
    for (Index kx = 1; kx < t.setup.width / 2; ++kx) {
      for (Index lane = 0; lane < lanes; ++lane)
        powers[kx * lanes + lane] = power_at(kx, lane) + power_at(t.setup.width - kx, lane);
    }
    const std::uint16_t* ring_of = &tables.ring_of[block * tables.folded_floats];
    for (const auto [end, ring] : tables.run_ends[block]) {
      Total run = totals[block * rings + ring];
      for (Index place = end; place >= 0 && ring_of[place] == ring; place -= lanes) {
        run = {run.power + powers[place], run.bins + (place < lanes ? 1 : 2)};
      }
      totals[block * rings + ring] = run;
    }
  });
  std::vector<reg::BaseRing> result;
  for (Index ring = 0; ring < rings; ++ring) {
    Total all;
    for (Index at = ring; at < std::ssize(totals); at += rings)
      all = {all.power + totals[at].power, all.bins + totals[at].bins};
    const auto bins = double(std::max<Index>(all.bins, 1));
    result.push_back({float(bins), float(all.power / bins)});
  }
  return result;
}

}  // namespace raymill::cpu
