#include "rtk/adaptors.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "core/view.hpp"

namespace raymill::rtk {
namespace {

constexpr int greatest_count = 65535;

/// A source whose reading is a function.
class Adaptor final : public Source {
 public:
  using Read = std::function<void(const Box&, const Array&)>;

  Adaptor(const Shape& shape, DataType type, const Shape& unit, Read read)
      : shape_(shape), type_(type), unit_(unit), read_(std::move(read)) {
    for (int axis = 0; axis < 3; ++axis) unit_[axis] = std::min(unit[axis], shape[axis]);
  }

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] DataType type() const override { return type_; }
  [[nodiscard]] Shape unit() const override { return unit_; }
  void read(const Box& box, const Array& into) const override { read_(box, into); }

 private:
  Shape shape_;
  DataType type_;
  Shape unit_;
  Read read_;
};

/// A box of a source as floats, under the source's own indices.
class Block {
 public:
  Block(const Source& source, const Box& box) : box_(box), values_(count_of(box)) {
    with_type(source.type(), [&]<class T>(T) {
      std::vector<T> stored(values_.size());
      source.read(box, {stored.data(), source.type(), shape_of(box)});
      std::ranges::transform(stored, values_.begin(), [](T value) { return static_cast<float>(value); });
    });
  }

  [[nodiscard]] const float* at(Index view, Index row, Index column) const {
    return &values_[((view - box_[0].begin) * box_[1].size() + row - box_[1].begin) * box_[2].size() + column -
                    box_[2].begin];
  }

  [[nodiscard]] std::span<const float> view(Index view) const {
    return {at(view, box_[1].begin, box_[2].begin), static_cast<std::size_t>(box_[1].size() * box_[2].size())};
  }

 private:
  Box box_;
  std::vector<float> values_;
};

DataType working_type(const Source& source) {
  return source.type() == DataType::uint16 ? DataType::uint16 : DataType::float32;
}

/// Stores `value(view, row, column)` for all of `box`. Counts lose their fraction.
template <class Value>
void fill(const Box& box, const Array& into, Value value) {
  for (Index view = 0; view < into.shape[0]; ++view) {
    for (Index row = 0; row < into.shape[1]; ++row) {
      for (Index column = 0; column < into.shape[2]; ++column) {
        const double result = value(box[0].begin + view, box[1].begin + row, box[2].begin + column);
        if (into.type == DataType::uint16) {
          view_as<std::uint16_t>(into)(view, row, column) = std::clamp<double>(result, 0, greatest_count);
        } else {
          view_as<float>(into)(view, row, column) = result;
        }
      }
    }
  }
}

/// Reorders `values`.
float median_if_far(float centre, std::span<float> values, double multiplier) {
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    sum += value - centre;
    squares += (value - centre) * (value - centre);
  }
  if (!std::isfinite(sum)) return centre;  // NaN has no place in an order; the job repairs it later.
  const double mean = sum / values.size();
  const double deviation = std::sqrt(std::max(0.0, squares / values.size() - mean * mean));
  const auto median = values.begin() + values.size() / 2;
  std::ranges::nth_element(values, median);
  return std::abs(*median - centre) > multiplier * deviation ? *median : centre;
}

/// `rule` looks at a whole view, and returns what to make of each of its values.
template <class Rule>
Projections view_by_view(Projections from, DataType type, Rule rule) {
  const Shape shape = from->shape();
  const Shape unit{from->unit()[0], shape[1], shape[2]};
  return std::make_shared<Adaptor>(shape, type, unit, [=, from = std::move(from)](const Box& box, const Array& into) {
    const Block views(*from, {box[0], Range{0, shape[1]}, Range{0, shape[2]}});
    for (const Box& part : tiles_of(box, {1, shape[1], shape[2]})) {
      const auto convert = rule(views.view(part[0].begin));
      fill(part, crop(into, relative_to(part, box)),
           [&](Index view, Index row, Index column) { return convert(*views.at(view, row, column)); });
    }
  });
}

double scatter_in(std::span<const float> counts, const Scatter& scatter) {
  double behind_sample = 0;
  for (const float count : counts) behind_sample += count <= scatter.air_threshold ? count : 0;
  return std::min(behind_sample / counts.size() * scatter.ratio, std::ranges::min(counts) - scatter.least_count);
}

/// The commonest count in the last quarter below the brightest that is not a stray.
double open_beam_in(std::span<const float> counts) {
  constexpr int bin_width = 4;
  constexpr Index most_strays = 20;
  std::vector<Index> histogram(greatest_count / bin_width + 1);
  for (const float count : counts) ++histogram[static_cast<int>(count) / bin_width];
  int top = static_cast<int>(histogram.size()) - 1;
  while (top > 0 && histogram[top] <= most_strays) --top;
  while (histogram[top] == 0) ++top;
  int mode = 3 * top / 4;
  for (int bin = mode; bin < top; ++bin) {
    if (histogram[bin] >= histogram[mode]) mode = bin;
  }
  return mode * bin_width;
}

}  // namespace

Projections cropped(Projections from, const Box& kept) {
  if (kept == whole(from->shape())) return from;
  return std::make_shared<Adaptor>(shape_of(kept), from->type(), from->unit(), [=](Box box, const Array& into) {
    for (int axis = 0; axis < 3; ++axis) {
      box[axis] = {box[axis].begin + kept[axis].begin, box[axis].end + kept[axis].begin};
    }
    from->read(box, into);
  });
}

Projections conditional_median(Projections from, const Shape& radius, double multiplier) {
  if (radius == Shape{}) return from;
  const Shape shape = from->shape();
  return std::make_shared<Adaptor>(shape, working_type(*from), from->unit(), [=](const Box& box, const Array& into) {
    Box reach;
    for (int axis = 0; axis < 3; ++axis) reach[axis] = {box[axis].begin - radius[axis], box[axis].end + radius[axis]};
    const Block block(*from, intersect(reach, whole(shape)));
    const auto inside = [&](int axis, Index index) { return std::clamp<Index>(index, 0, shape[axis] - 1); };
    std::vector<float> around;
    fill(box, into, [&](Index view, Index row, Index column) {
      around.clear();
      for (Index k = view - radius[0]; k <= view + radius[0]; ++k) {
        for (Index j = row - radius[1]; j <= row + radius[1]; ++j) {
          for (Index i = column - radius[2]; i <= column + radius[2]; ++i) {
            around.push_back(*block.at(inside(0, k), inside(1, j), inside(2, i)));
          }
        }
      }
      return median_if_far(*block.at(view, row, column), around, multiplier);
    });
  });
}

Projections binned(Projections from, const Shape& block) {
  if (count_of(block) == 1) return from;
  Shape shape = from->shape();
  Shape unit = from->unit();
  for (int axis = 0; axis < 3; ++axis) {
    shape[axis] /= block[axis];
    unit[axis] = ceil_div(unit[axis], block[axis]);
  }
  return std::make_shared<Adaptor>(shape, working_type(*from), unit, [=](const Box& box, const Array& into) {
    Box fine;
    for (int axis = 0; axis < 3; ++axis) fine[axis] = {box[axis].begin * block[axis], box[axis].end * block[axis]};
    const Block values(*from, fine);
    const double share = 1.0 / count_of(block);
    const double rounding = into.type == DataType::uint16 ? 0.5 : 0;
    fill(box, into, [&](Index view, Index row, Index column) {
      double sum = 0;
      for (Index k = view * block[0]; k < (view + 1) * block[0]; ++k) {
        for (Index j = row * block[1]; j < (row + 1) * block[1]; ++j) {
          for (const float value : std::span(values.at(k, j, column * block[2]), block[2])) sum += value;
        }
      }
      return sum * share + rounding;
    });
  });
}

Projections without_scatter(Projections counts, const Scatter& scatter) {
  return view_by_view(std::move(counts), DataType::uint16, [=](std::span<const float> view) {
    return [constant = scatter_in(view, scatter)](float count) { return count - constant; };
  });
}

Projections line_integrals_by_estimated_beam(Projections counts, double dark) {
  const auto log_signal = [=](double count) { return std::log(std::max(count - dark, 1.0)); };
  return view_by_view(std::move(counts), DataType::float32, [=](std::span<const float> view) {
    return [=, beam = log_signal(open_beam_in(view))](float count) { return beam - log_signal(count); };
  });
}

}  // namespace raymill::rtk
