#pragma once

#include <optional>

#include "core/box.hpp"
#include "raymill/array.hpp"

namespace raymill {

/// An output of known size that takes disjoint boxes in any order, from any number of threads at once.
/// Destroying one that has not finished removes what it wrote.
class Sink {
 public:
  virtual ~Sink() = default;

  [[nodiscard]] virtual Shape shape() const = 0;
  [[nodiscard]] virtual DataType type() const = 0;

  /// The box that is best written in one call, on a grid that starts at index 0: a compressed chunk, say.
  [[nodiscard]] virtual Shape unit() const { return {1, 1, 1}; }

  /// `from` is a host array of this type and the box's shape.
  virtual void write(const Box& box, const ConstArray& from) = 0;

  /// Gives the output its name, once every box has been written.
  virtual void finish() = 0;

  /// The whole array, if it is in memory. A device that reaches it then writes there itself.
  [[nodiscard]] virtual std::optional<Array> resident() const { return std::nullopt; }
};

}  // namespace raymill
