#include "io/read/orient.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/view.hpp"

namespace raymill {
namespace {

class SwappedSource final : public Source {
 public:
  explicit SwappedSource(std::shared_ptr<const Source> stored) : stored_(std::move(stored)) {}

  [[nodiscard]] Shape shape() const override { return swapped(stored_->shape()); }
  [[nodiscard]] DataType type() const override { return stored_->type(); }
  [[nodiscard]] Shape unit() const override { return swapped(stored_->unit()); }
  void read(const Box& box, const Array& into) const override { stored_->read(swapped(box), swap_axes(into)); }

  [[nodiscard]] std::optional<ConstArray> resident() const override {
    const std::optional<ConstArray> array = stored_->resident();
    return array ? std::optional(swap_axes(*array)) : std::nullopt;
  }

 private:
  template <class T>
  static std::array<T, 3> swapped(const std::array<T, 3>& axes) {
    return {axes[1], axes[0], axes[2]};
  }

  std::shared_ptr<const Source> stored_;
};

Grid with_rows_as_frames(const Grid& grid) {
  const auto swapped = [](const Vector3& a) { return Vector3{a.x, a.z, a.y}; };
  return {{grid.size[0], grid.size[2], grid.size[1]},
          swapped(grid.origin),
          {swapped(grid.steps[0]), swapped(grid.steps[2]), swapped(grid.steps[1])}};
}

StoredArray in_order(StoredArray array, Order order) {
  array.order = order;
  if (order == Order::sinograms) {
    array.source = std::make_shared<SwappedSource>(std::move(array.source));
    if (array.grid) array.grid = with_rows_as_frames(*array.grid);
    if (array.rank == 3) array.layout += ", stored as sinograms";
  }
  return array;
}

/// Beside sinograms people keep flats in either order, and the number of rows tells which, where it can.
Order order_of_field(const StoredArray& array, const StoredArray& projections, std::string_view what) {
  const Shape shape = array.source->shape();
  const Index rows = projections.source->shape()[1];
  const bool may_be_sinograms = projections.order == Order::sinograms || array.rank < 3;
  const bool is_apart = array.files != projections.files &&
                        std::ranges::find_first_of(array.files, projections.files) == array.files.end();
  if (!array.order && may_be_sinograms && rows > 1 && shape[0] == rows && shape[1] == rows && is_apart) {
    reject(
        "{0} holds {1} {2} of {1} rows, so beside sinograms its order is unclear; save one file a frame, or their "
        "mean, "
        "or HDF5 with the attribute axes = theta:y:x or y:theta:x",
        array.origin, rows, what);
  }
  return array.order.value_or(may_be_sinograms && shape[0] == rows ? Order::sinograms : Order::projections);
}

}  // namespace

StoredArray as_projections(StoredArray array, std::optional<Order> order) {
  if (array.rank < 2) reject("{} is {}-D; a scan is 3-D, or 2-D if it is one sinogram", array.origin, array.rank);
  const Order used = array.rank == 2 ? Order::sinograms : order.value_or(array.order.value_or(Order::projections));
  return in_order(std::move(array), used);
}

StoredArray as_field(StoredArray array, const StoredArray& projections, std::string_view what) {
  const Order order = order_of_field(array, projections, what);
  array = in_order(std::move(array), order);
  const Shape found = array.source->shape();
  const Shape wanted = projections.source->shape();
  if (found[1] != wanted[1] || found[2] != wanted[2]) {
    reject("the {} in {} have {} rows of {} columns, but the projections have {} rows of {}", what, array.origin,
           found[1], found[2], wanted[1], wanted[2]);
  }
  return array;
}

}  // namespace raymill
