#include "registration/base.hpp"

#include <algorithm>
#include <complex>
#include <numeric>
#include <ranges>

#include "core/fail.hpp"
#include "device/cpu/cpu_device.hpp"
#include "registration/cpu/pixels.hpp"
#include "registration/doubts.hpp"
#include "registration/exposure.hpp"
#include "registration/kernels.hpp"
#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

using Shifts = std::vector<FrameShift>;

// In a mean of fewer, each frame would mostly find itself.
constexpr Index fewest_averaged = 8;

Shifts relative_to(Index origin, Shifts shifts) {
  const FrameShift from = shifts[origin];
  for (FrameShift& shift : shifts) shift = {shift.dy - from.dy, shift.dx - from.dx, shift.confidence, shift.flag};
  return shifts;
}

float reach_of(const Shifts& shifts) {
  float reach = 0;
  for (const FrameShift& shift : shifts) {
    if (is_good(shift)) reach = std::max({reach, std::abs(shift.dy), std::abs(shift.dx)});
  }
  return reach;
}

/// Among the pixels that count.
bool is_blank(ImageView frame, const Image& weights) {
  const auto counts = [&](Index pixel) { return weights.empty() || weights.values[pixel] > 0; };
  auto values = std::views::iota(Index{0}, frame.pixels()) | std::views::filter(counts) |
                std::views::transform([&](Index pixel) { return frame.values[pixel]; });
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

class Builder {
 public:
  Builder(const Stack& frames, const Calibration& calibration, const Aligner& align)
      : frames_(frames), count_(frames.shape[0]), calibration_(calibration), align_(align) {}

  [[nodiscard]] BuiltBase build(Alignment alignment, bool always_refines) const {
    if (alignment.shifts.empty()) alignment = align_.against_best(frames_, calibration_);
    Shifts& shifts = alignment.shifts;
    if (shifts.empty()) reject("all {} frames that were sampled are blank, so no base can be built", count_);
    if (good_among(shifts) < 2) return {frames_.image(alignment.reference), alignment.reference};
    const Shifts rough = without_flashes(shifts);
    const bool is_averaged = good_among(rough) >= fewest_averaged && !shares_fine_detail(rough);
    if (is_averaged && (always_refines || !are_sure(shifts))) refine(rough, shifts);
    const Index first = std::ranges::find_if(shifts, is_good) - shifts.begin();
    shifts = relative_to(first, shifts);
    if (!is_averaged) return {frames_.image(first), first, 1, reach_of(shifts)};
    const Shifts averaged = without_flashes(shifts);
    return {mean_of(averaged), first, good_among(averaged), reach_of(shifts)};
  }

 private:
  /// Whether a quieter base could neither match another frame nor move one by much. Refining such shifts only places
  /// the origin better, which takes about 4% off a job's RMS error.
  [[nodiscard]] bool are_sure(const Shifts& shifts) const {
    const double sure = std::max(60.0, std::sqrt(double(frames_.view(0).pixels())) / 8);
    return std::ranges::all_of(shifts, [=](const FrameShift& shift) {
      return shift.flag == ShiftFlag::blank || (is_good(shift) && shift.confidence >= sure);
    });
  }

  /// Each half is measured against the other's mean, in which its own noise has no part.
  void refine(const Shifts& rough, Shifts& shifts) const {
    for (Index half = 0; half < 2; ++half) {
      Shifts others = rough;
      for (Index at = half; at < count_; at += 2) others[at].flag = ShiftFlag::no_match;
      if (good_among(others) < 2) continue;
      const Shifts better = align_.against(mean_of(others), frames_, calibration_, half, 2);
      for (Index at = half; at < count_; at += 2) {
        if (is_good(better[at / 2])) shifts[at] = better[at / 2];
      }
    }
  }

  /// A flash would be most of a mean, and bring the detector's pattern into it, moved but not smeared.
  [[nodiscard]] Shifts without_flashes(Shifts shifts) const {
    if (!are_flashes_rare(exposures_)) return shifts;
    for (Index at = 0; at < count_; ++at) {
      if (exposures_[at] == Exposure::flash) shifts[at].flag = ShiftFlag::no_match;
    }
    return shifts;
  }

  /// Of the good frames, each moved back by its shift. A band of rows at a time, so that no moved frame is stored.
  [[nodiscard]] Image mean_of(const Shifts& shifts) const {
    const Index rows = frames_.shape[1];
    const Index columns = frames_.shape[2];
    const std::vector<FrameTaps> taps = taps_for(shifts);
    const std::vector<Range> bands = runs_of({0, rows}, cpu::rows_moved_together);
    Image mean(rows, columns);
    cpu::for_each_item(std::ssize(bands), [&](Index item) {
      const Range band = bands[item];
      AlignedMean sum(rows, columns, band);
      Stack moved({1, band.size(), columns});
      cpu::LargeVector<float> scratch(cpu::floats_to_move(columns));
      for (Index at = 0; at < count_; ++at) {
        if (!is_good(shifts[at])) continue;
        cpu::move_rows(frames_.view(at).array(), {}, taps[at], band.begin, moved.frame(0), scratch.data());
        sum.add({Range{at, at + 1}, band, {0, columns}}, moved.frame(0), shifts[at]);
      }
      sum.finish(mean);
    });
    return mean;
  }

  /// Whether the finest detail of the frames is fixed to the detector. Aligning would smear such a pattern, which
  /// then no longer adds a mere constant to the cross-spectrum; and frames that show it have little noise to average.
  [[nodiscard]] bool shares_fine_detail(const Shifts& shifts) const {
    constexpr Index most_pairs = 8;
    const Index columns = frames_.shape[2];
    const Index pixels = frames_.shape[1] * columns;
    const auto details = [&](Index frame, Range run) {
      const auto across = [](const float* at) { return at[-1] - 2 * at[0] + at[1]; };
      const float* at = &frames_.view(frame).values[columns + 1 + run.begin];
      cpu::LargeVector<float> values(run.size());
      for (Index i = 0; i < run.size(); ++i)
        values[i] = across(at + i - columns) - 2 * across(at + i) + across(at + i + columns);
      return values;
    };
    std::vector<Index> seconds;
    for (Index at = 1; at < count_ && std::ssize(seconds) < most_pairs; ++at) {
      if (is_good(shifts[at - 1]) && is_good(shifts[at])) seconds.push_back(at);
    }
    const Index pairs = std::ssize(seconds);
    const auto sums = map_runs(pixels - 2 * (columns + 1), [&](Range run) {
      std::complex<double> sum;
      cpu::LargeVector<float> own;
      for (Index pair = 0; pair < pairs; ++pair) {
        const bool follows = pair > 0 && seconds[pair - 1] + 1 == seconds[pair];
        const auto before = follows ? std::move(own) : details(seconds[pair] - 1, run);
        own = details(seconds[pair], run);
        const auto times_own = [&](const float* other) {
          return fold<double>(
              {0, run.size()}, [=, values = own.data()](Index i) { return double(other[i]) * values[i]; }, std::plus());
        };
        sum += std::complex(times_own(before.data()), times_own(own.data()));
      }
      return sum;
    });
    const std::complex<double> total = std::reduce(sums.begin(), sums.end());
    const double shared = total.real();
    const double power = total.imag();
    return shared > power * std::max(0.008, 6 / std::sqrt(double(std::max<Index>(pairs, 1) * pixels)));
  }

  const Stack& frames_;
  Index count_;
  const Calibration& calibration_;
  const Aligner& align_;
  std::vector<Exposure> exposures_ = exposures_of(frames_);
};

}  // namespace

std::vector<FrameTaps> taps_for(std::span<const FrameShift> shifts) {
  std::vector<FrameTaps> taps;
  for (const FrameShift& shift : shifts) taps.push_back({shift_taps(shift.dy), shift_taps(shift.dx)});
  return taps;
}

std::vector<FrameShift> match_on_host(const Plan& plan, const ConstArray& frames, Device& host) {
  Layout layout;
  const auto matcher = cpu::make_matcher(plan, frames.shape[0], DataType::float32, layout);
  Workspace workspace(host, layout);
  Shifts shifts(frames.shape[0]);
  matcher->match(frames, shifts.data(), workspace);
  return shifts;
}

AlignedMean::AlignedMean(Index rows, Index columns, Range band)
    : rows_(rows), columns_(columns), band_(band), sums_(band.size() * columns), weights_(band.size() * columns) {}

void AlignedMean::add(const Box& box, View3<const float> piece, const FrameShift& shift) {
  if (!is_good(shift)) return;
  const auto covered = [](Index length, float by) { return Range{-std::lround(by), length - std::lround(by)}; };
  const Range rows = covered(rows_, shift.dy);
  const Range columns = covered(columns_, shift.dx);
  for (Index y = box[1].begin; y < box[1].end; ++y) {
    const auto add_part = [&](Range part, double weight) {
      part = intersect(part, box[2]);
      if (part.size() == 0) return;
      const Index first = (y - band_.begin) * columns_ + part.begin;
      cpu::add_weighted({&piece(0, y - box[1].begin, part.begin - box[2].begin), std::size_t(part.size())}, weight,
                        &sums_[first], &weights_[first]);
    };
    constexpr double barely = 0x1p-40;  // A frame's continued edge counts only where no frame reaches.
    add_part({0, columns.begin}, barely);
    add_part(columns, y >= rows.begin && y < rows.end ? 1 : barely);
    add_part({columns.end, columns_}, barely);
  }
}

void AlignedMean::finish(Image& mean) const {
  std::ranges::transform(sums_, weights_, &mean(band_.begin, 0),
                         [](double sum, double weight) { return float(sum / weight); });
}

MatchOptions wary_of_chance(MatchOptions match, ImageView counts) {
  const double total =
      total_of(counts.pixels(), [first = counts.values.data()](Index i) { return std::abs(first[i]); });
  const double of_one_coincidence = std::sqrt(double(counts.values.size())) / std::max(total, 1.0);
  match.min_confidence *= std::max(1.0, 1.5 * of_one_coincidence);
  return match;
}

Calibration rest_of(const Calibration& calibration) {
  return {.weights = Image(ImageView(calibration.weights)),
          .lines = calibration.lines,
          .are_counts = calibration.are_counts};
}

Aligner::Aligner(const Image& kernel, const MatchOptions& match) : kernel_(kernel), match_(match) {
  match_.recipe = Recipe::precise;
  if (match_.max_shift) *match_.max_shift *= 2;  // The first guess may lie at one extreme.
}

Shifts Aligner::against(ImageView base, const Stack& frames, const Calibration& calibration, Index first,
                        Index step) const {
  const Plan plan = make_plan(base, rest_of(calibration), kernel_,
                              calibration.are_counts ? wary_of_chance(match_, base) : match_, pages);
  ConstArray chosen = frames.array({first, frames.shape[0]});
  chosen.shape[0] = ceil_div(chosen.shape[0], step);
  chosen.strides[0] *= step;
  Shifts shifts = match_on_host(plan, chosen, *host_);
  cpu::for_each_item(chosen.shape[0], [&](Index at) {
    if (is_doubtful(plan, shifts[at])) settle_doubt(plan, base, frames.view(first + at * step), shifts[at]);
  });
  return shifts;
}

Alignment Aligner::against_best(const Stack& frames, const Calibration& calibration) const {
  constexpr Index most_tries = 6;
  std::vector<Index> lively;
  for (Index at = 0; at < frames.shape[0]; ++at) {
    if (!is_blank(frames.view(at), calibration.weights)) lively.push_back(at);
  }
  Alignment best;
  for (Index at = 0; at < std::ssize(lively) && 2 * good_among(best.shifts) <= std::ssize(lively);
       at += ceil_div(std::ssize(lively), most_tries)) {
    Shifts shifts = against(frames.view(lively[at]), frames, calibration);
    if (best.shifts.empty() || good_among(shifts) > good_among(best.shifts)) best = {std::move(shifts), lively[at]};
  }
  return best;
}

Alignment Aligner::operator()(const Stack& frames, const Calibration& calibration) const {
  try {
    return against_best(frames, calibration);
  } catch (const InputError&) {
    return {};
  }
}

BuiltBase build_base(const Stack& frames, const Calibration& calibration, const Aligner& align, Alignment rough,
                     bool always_refines) {
  if (frames.shape[0] == 1) return {frames.image(0)};
  return Builder(frames, calibration, align).build(std::move(rough), always_refines);
}

}  // namespace raymill::reg
