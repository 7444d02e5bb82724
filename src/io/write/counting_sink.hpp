// What every sink in a file shares.
#pragma once

#include <atomic>

#include "core/fail.hpp"
#include "core/sink.hpp"

namespace raymill {

/// Counts what is written, so that an output with holes is never given its name.
class CountingSink : public Sink {
 public:
  CountingSink(const Shape& shape, DataType type) : shape_(shape), type_(type) {}

  [[nodiscard]] Shape shape() const final { return shape_; }
  [[nodiscard]] DataType type() const final { return type_; }

  void write(const Box& box, const ConstArray& from) final {
    if (count_of(box) == 0) return;
    if (intersect(box, whole(shape_)) != box || from.shape != shape_of(box) || from.type != type_) {
      fail("internal error: a box does not fit the output");
    }
    store(box, from);
    count_as_written(box);
  }

  void require_whole() const {
    if (written_ != count_of(shape_)) {
      fail("internal error: {} of the output's {} values were written", written_.load(), count_of(shape_));
    }
  }

 protected:
  void count_as_written(const Box& box) { written_ += count_of(box); }

 private:
  virtual void store(const Box& box, const ConstArray& from) = 0;

  Shape shape_;
  DataType type_;
  std::atomic<Index> written_ = 0;
};

}  // namespace raymill
