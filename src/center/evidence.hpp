// From matches to an answer, and to how far it can be trusted. A score is a log-likelihood ratio against chance.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "center/match.hpp"
#include "raymill/recon.hpp"

namespace raymill::center {

inline constexpr double least_confidence = 0.5;

/// The octaves of lines that have one level of contrast and noise, such as those of one detector row.
struct Evidence {
  Evidence(std::vector<Match> matches, Index columns);

  std::vector<Match> octaves;
  std::vector<float> scores;  ///< At whole lags, with peaks blunted so that none falls between two.
  double offset = 0;          ///< Columns by which the axis here lies beyond the one that is sought.
};

struct Peak {
  double column = 0;
  double score = 0;
  double error = 0;  ///< Standard, in columns.
};

struct Finding {
  CenterEstimate estimate;
  std::string doubt;  ///< Why it is not to be trusted, or empty.

  std::vector<Index> strays;          ///< Views that were left out, as they are unlike their neighbours.
  std::optional<double> unsure_roll;  ///< Degrees that fit better than the geometry's, but may do so by chance.
  bool partial = false;               ///< Opposite views share some features, but differ as wholes.
  std::string odd_arc;                ///< What speaks against the angles, though opposite views match.
};

/// The sum of their scores at each whole lag.
std::vector<float> total_scores(std::span<const Evidence> parts);

/// The best place within two columns of `column`.
Peak peak_near(std::span<const Evidence> parts, double column);
Peak best_peak(std::span<const Evidence> parts);

/// The best peak, and the confidence in it.
Finding judge(std::span<const Evidence> parts);

/// Where `value` is greatest, if it has one peak between `low` and `high`.
double maximise(const std::function<double(double)>& value, double low, double high, double tolerance);

}  // namespace raymill::center
