#pragma once

#include <optional>

#include "core/box.hpp"
#include "raymill/array.hpp"

namespace raymill {

/// Frames of rows of columns that any number of threads may read at once.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual Shape shape() const = 0;
  [[nodiscard]] virtual DataType type() const = 0;

  /// The smallest box that can be decoded, on a grid that starts at index 0: a compressed chunk, say.
  /// Reading part of one costs as much as reading it all, and a reader may hold two in memory.
  [[nodiscard]] virtual Shape unit() const { return {1, 1, 1}; }

  /// Fills `into`, a host array of this type and the box's shape, in native byte order.
  virtual void read(const Box& box, const Array& into) const = 0;

  /// The whole array, if it is already in memory. A device that reaches it then needs no copy.
  [[nodiscard]] virtual std::optional<ConstArray> resident() const { return std::nullopt; }
};

}  // namespace raymill
