#include "center/cone.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "center/conjugates.hpp"
#include "device/cpu/team.hpp"

namespace raymill::center {
namespace {

constexpr double degree = std::numbers::pi / 180;

/// How far the roll is sought: no further than keeps the orbit's plane on the detector.
double roll_reach(const Shape& shape, const Fan& fan) {
  constexpr double furthest = 4 * degree;
  const double room = std::min(fan.source_row, double(shape[1] - 1) - fan.source_row) - 2;
  const double reach = std::atan(room * std::abs(fan.aspect) / (double(shape[2]) / 2)) - std::abs(fan.roll);
  return fan.roll_stated || reach < 0.2 * degree ? 0 : std::min(reach, furthest);
}

class Search {
 public:
  Search(const Sampler& sampler, const Fan& fan)
      : sampler_(sampler),
        fan_(fan),
        columns_(sampler.shape[2]),
        reach_(roll_reach(sampler.shape, fan)),
        matcher_(columns_),
        plane_(sampler, fan, reach_),
        pose_{double(columns_ - 1) / 2, fan.roll, false} {
    // The mean view needs a detector that faces the axis: within a quarter of a pixel at its edges.
    const double skew = std::abs(fan.axis_tangent / fan.focal_length) * double(columns_ * columns_) / 4;
    if (is_whole_turn(fan) && sampler.shape[1] >= 8 && skew < 0.25) mean_.emplace(sampler, fan, reach_);
  }

  Finding run() {
    settle_direction();
    recentre();
    bool rolled = settle_roll();
    if (rolled && settle_direction()) rolled = settle_roll();  // A false roll can make up for a wrong direction.
    recentre();
    const std::vector<Evidence> parts = weigh(pose_);
    Finding finding = judge(parts);
    finding.estimate.column += fan_.axis_slope(pose_.roll) * (double(sampler_.shape[1] - 1) / 2 - fan_.source_row);
    if (rolled) finding.estimate.roll = pose_.roll / degree;
    finding.unsure_roll = unsure_roll_;
    finding.estimate.reversed = pose_.reversed;
    return finding;
  }

 private:
  [[nodiscard]] Evidence evidence_of(const std::vector<Opposites>& pairs) const {
    std::vector<Match> matches(last_octave(columns_));
    cpu::for_each_item(std::ssize(matches), [&](Index i) {
      sampler_.check();
      matches[i] = matcher_.match(pairs, int(i + 1));
    });
    return {std::move(matches), columns_};
  }

  [[nodiscard]] std::vector<Evidence> weigh(const Pose& pose) const {
    std::vector<Evidence> parts(mean_ ? 2 : 1, Evidence({}, columns_));
    cpu::for_each_item(std::ssize(parts), [&](Index i) {
      parts[i] = evidence_of(i == 0 ? plane_.opposites(pose) : mean_->opposites(pose));
    });
    return parts;
  }

  void recentre() { pose_.column = best_peak(weigh(pose_)).column; }

  /// A sample that is round about the axis fits both ways, and keeps the angles' own.
  /// Returns whether the pose changed.
  bool settle_direction() {
    if (fan_.direction_stated) return false;
    const auto score = [&](bool reversed) {
      const Evidence part = evidence_of(plane_.opposites({pose_.column, pose_.roll, reversed}));
      return best_peak({&part, 1}).score;
    };
    const double forwards = score(false);
    const bool reversed = score(true) > forwards + std::max(20.0, 0.1 * forwards);
    return std::exchange(pose_.reversed, reversed) != reversed;
  }

  /// What a roll must add to the `score` to be applied. At 128 columns, chance added up to 18 on short scans, and 5% on
  /// whole turns.
  [[nodiscard]] double sure_gain(double score) const {
    constexpr Index small_panel = 256;
    const double gain = mean_ ? 20 : 60;
    return columns_ < small_panel ? 2 * gain + 0.05 * score : gain;
  }

  /// Whether the roll clearly differs from the geometry's.
  bool settle_roll() {
    pose_.roll = fan_.roll;
    unsure_roll_.reset();
    if (reach_ == 0) return false;
    const auto score = [&](double roll) { return best_peak(weigh({pose_.column, roll, pose_.reversed})).score; };
    const auto steps = Index(std::ceil(reach_ / degree));
    const double step = reach_ / double(steps);
    std::vector<double> scores(2 * steps + 1);
    for (Index i = -steps; i <= steps; ++i) scores[i + steps] = score(fan_.roll + double(i) * step);
    const double rough = fan_.roll + double(std::ranges::max_element(scores) - scores.begin() - steps) * step;
    const double roll = maximise(score, rough - step, rough + step, 0.01 * degree);

    // One that moves no pixel by a tenth of its width does no harm.
    const double change = std::abs(roll - fan_.roll);
    const double corner = std::hypot(double(columns_), double(sampler_.shape[1]) * fan_.aspect) / 2;
    if (change > reach_ || change * corner < 0.1) return false;
    const double gain = score(roll) - scores[steps];
    if (gain < sure_gain(scores[steps])) {
      const double worth_telling = mean_ ? 10 : 20;
      if (gain >= worth_telling) unsure_roll_ = roll / degree;
      return false;
    }
    pose_.roll = roll;
    return true;
  }

  const Sampler& sampler_;
  const Fan& fan_;
  Index columns_;
  double reach_;
  Matcher matcher_;
  MidPlane plane_;
  std::optional<MeanView> mean_;
  Pose pose_;
  std::optional<double> unsure_roll_;
};

}  // namespace

double Fan::axis_slope(double angle) const { return std::tan(angle) * aspect; }

Finding find_cone_axis(const Sampler& sampler, const Fan& fan) { return Search(sampler, fan).run(); }

}  // namespace raymill::center
