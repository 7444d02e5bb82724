#include "pyhst/transposed.hpp"

#include <vector>

#include "core/view.hpp"

namespace raymill::pyhst {
namespace {

class Transposed final : public Source {
 public:
  explicit Transposed(std::shared_ptr<const Source> stored) : stored_(std::move(stored)) {}

  [[nodiscard]] Shape shape() const override { return {stored_->shape()[0], stored_->shape()[2], stored_->shape()[1]}; }
  [[nodiscard]] DataType type() const override { return stored_->type(); }

  /// A few rows touch every page of a frame.
  [[nodiscard]] Shape unit() const override { return {stored_->unit()[0], shape()[1], shape()[2]}; }

  void read(const Box& box, const Array& into) const override {
    with_type(type(), [&]<class Value>(Value) {
      for (const Box& part : tiles_of(box, unit())) {
        std::vector<Value> values(count_of(part));
        const Box stored{part[0], part[2], part[1]};
        const Array array{values.data(), type(), shape_of(stored)};
        stored_->read(stored, array);
        exchange(view_as<const Value>(array), view_as<Value>(crop(into, relative_to(part, box))));
      }
    });
  }

 private:
  template <class Value>
  static void exchange(View3<const Value> from, View3<Value> to) {
    constexpr Index cached_rows = 32;
    for (Index frame = 0; frame < to.frames; ++frame) {
      for (const Range& columns : runs_of({0, to.columns}, cached_rows)) {
        for (Index y = 0; y < to.rows; ++y) {
          for (Index x = columns.begin; x < columns.end; ++x) to(frame, y, x) = from(frame, x, y);
        }
      }
    }
  }

  std::shared_ptr<const Source> stored_;
};

}  // namespace

std::shared_ptr<const Source> transposed(std::shared_ptr<const Source> frames) {
  return frames ? std::make_shared<Transposed>(std::move(frames)) : nullptr;
}

}  // namespace raymill::pyhst
