// How well lines agree with the mirror images of their opposites, for every place of the mirror at once.
#pragma once

#include <memory>
#include <vector>

#include "center/lines.hpp"
#include "device/cpu/fft.hpp"

namespace raymill::center {

/// The same rays from two sides. With the axis at column c, `ahead[i]` equals `behind[2c - i]`.
struct Opposites {
  Line ahead;
  Line behind;
  Range ahead_valid;
  Range behind_valid;
};

/// One octave's agreement. The index is the lag, 2c.
struct Match {
  std::vector<float> correlation;
  std::vector<float> samples;  ///< About how many independent ones it rests on.
};

class Matcher {
 public:
  explicit Matcher(Index columns);

  /// Pools all the pairs. Any number of threads may call it.
  [[nodiscard]] Match match(std::vector<Opposites> pairs, int octave) const;

 private:
  [[nodiscard]] std::vector<double> products(const std::vector<Opposites>& pairs) const;

  Index columns_;
  Index length_;
  std::unique_ptr<cpu::LaneFft> forward_;
  std::unique_ptr<cpu::LaneFft> inverse_;
};

}  // namespace raymill::center
