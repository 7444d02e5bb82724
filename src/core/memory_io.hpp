// Arrays in memory as sources and sinks.
#pragma once

#include "core/sink.hpp"
#include "core/source.hpp"
#include "core/view.hpp"

namespace raymill {

/// `read` serves host arrays only; a GPU array is used through `resident`.
class ArraySource final : public Source {
 public:
  explicit ArraySource(const ConstArray& array) : array_(array) {}

  [[nodiscard]] Shape shape() const override { return array_.shape; }
  [[nodiscard]] DataType type() const override { return array_.type; }
  void read(const Box& box, const Array& into) const override { copy_array(crop(array_, box), into); }
  [[nodiscard]] std::optional<ConstArray> resident() const override { return array_; }

 private:
  ConstArray array_;
};

/// `write` serves host arrays only; a GPU array is used through `resident`.
class ArraySink final : public Sink {
 public:
  explicit ArraySink(const Array& array) : array_(array) {}

  [[nodiscard]] Shape shape() const override { return array_.shape; }
  [[nodiscard]] DataType type() const override { return array_.type; }
  void write(const Box& box, const ConstArray& from) override { copy_array(from, crop(array_, box)); }
  void finish() override {}
  [[nodiscard]] std::optional<Array> resident() const override { return array_; }

 private:
  Array array_;
};

}  // namespace raymill
