#include "rtk/adaptors.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "core/view.hpp"
#include "rtk/median.hpp"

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

/// A box of a source as `T`, under the source's own indices. Each row's ends are repeated `margin` times beyond them.
template <class T>
class Block {
 public:
  Block(const Source& source, const Box& box, Index margin = 0)
      : box_(box),
        margin_(margin),
        stride_(box[2].size() + 2 * margin),
        values_(box[0].size() * box[1].size() * stride_ + RowMedian::spare) {
    const Shape shape = shape_of(box);
    with_type(source.type(), [&]<class Stored>(Stored) {
      if constexpr (std::is_same_v<Stored, T>) {
        source.read(box, {&values_[margin], source.type(), shape, {shape[1] * stride_, stride_, 1}});
      } else {
        std::vector<Stored> stored(count_of(box));
        source.read(box, {stored.data(), source.type(), shape});
        for (Index row = 0; row < shape[0] * shape[1]; ++row) {
          std::ranges::transform(std::span(&stored[row * shape[2]], shape[2]), &values_[row * stride_ + margin],
                                 [](Stored value) { return static_cast<T>(static_cast<float>(value)); });
        }
      }
    });
    for (Index row = 0; row < shape[0] * shape[1]; ++row) {
      T* first = &values_[row * stride_ + margin];
      std::fill_n(first - margin, margin, first[0]);
      std::fill_n(first + shape[2], margin, first[shape[2] - 1]);
    }
  }

  [[nodiscard]] const T* at(Index view, Index row, Index column) const {
    return &values_[((view - box_[0].begin) * box_[1].size() + row - box_[1].begin) * stride_ + margin_ + column -
                    box_[2].begin];
  }

 private:
  Box box_;
  Index margin_;
  Index stride_;
  std::vector<T> values_;
};

DataType working_type(const Source& source) {
  return source.type() == DataType::uint16 ? DataType::uint16 : DataType::float32;
}

/// Calls `make(view, row)` for each row of `box`, and stores what the function that it returns gives for 0, 1 and so
/// on. Counts lose their fraction.
template <class Make>
void fill(const Box& box, const Array& into, Make make) {
  const Index columns = into.shape[2];
  for (Index view = 0; view < into.shape[0]; ++view) {
    for (Index row = 0; row < into.shape[1]; ++row) {
      const auto value = make(box[0].begin + view, box[1].begin + row);
      using Value = decltype(value(0));
      if (into.type == DataType::uint16) {
        std::uint16_t* counts = view_as<std::uint16_t>(into).row(view, row);
        for (Index i = 0; i < columns; ++i) counts[i] = int(std::clamp<Value>(value(i), 0, greatest_count));
      } else {
        float* floats = view_as<float>(into).row(view, row);
        for (Index i = 0; i < columns; ++i) floats[i] = float(value(i));
      }
    }
  }
}

using Counts = std::span<const std::uint16_t>;

/// `rule` looks at a whole view, and returns what to make of each of its counts.
template <class Rule>
Projections view_by_view(Projections from, DataType type, const Rule& rule) {
  const Shape shape = from->shape();
  const Shape unit{from->unit()[0], shape[1], shape[2]};
  return std::make_shared<Adaptor>(shape, type, unit, [=, from = std::move(from)](const Box& box, const Array& into) {
    const Block<std::uint16_t> views(*from, {box[0], Range{0, shape[1]}, Range{0, shape[2]}});
    for (const Box& part : tiles_of(box, {1, shape[1], shape[2]})) {
      const auto convert = rule(Counts(views.at(part[0].begin, 0, 0), shape[1] * shape[2]));
      fill(part, crop(into, relative_to(part, box)), [&](Index view, Index row) {
        return [convert, counts = views.at(view, row, part[2].begin)](Index i) { return convert(counts[i]); };
      });
    }
  });
}

double scatter_in(Counts counts, const Scatter& scatter) {
  const auto brightest = int(std::floor(std::clamp<double>(scatter.air_threshold, 0, greatest_count)));
  std::uint64_t behind_sample = 0;
  std::uint16_t least = greatest_count;
  for (const std::uint16_t count : counts) {
    behind_sample += count <= brightest ? count : 0U;
    least = std::min(least, count);
  }
  return std::min(double(behind_sample) / double(counts.size()) * scatter.ratio, least - scatter.least_count);
}

/// The commonest count in the last quarter below the brightest that is not a stray.
int open_beam_in(Counts counts) {
  constexpr int bin_width = 4;
  constexpr Index most_strays = 20;
  std::vector<Index> histogram(greatest_count / bin_width + 1);
  for (const int count : counts) ++histogram[count / bin_width];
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
    const Block<float> block(*from, intersect(reach, whole(shape)), radius[2]);
    const auto inside = [&](int axis, Index index) { return std::clamp<Index>(index, 0, shape[axis] - 1); };
    std::vector<const float*> around((2 * radius[0] + 1) * (2 * radius[1] + 1));
    RowMedian median(std::ssize(around), radius[2], multiplier);
    std::vector<float> mended(box[2].size() + RowMedian::spare);
    fill(box, into, [&](Index view, Index row) {
      auto next = around.begin();
      for (Index k = view - radius[0]; k <= view + radius[0]; ++k) {
        for (Index j = row - radius[1]; j <= row + radius[1]; ++j) {
          *next++ = block.at(inside(0, k), inside(1, j), box[2].begin);
        }
      }
      median.apply(around, box[2].size(), mended.data());
      return [values = mended.data()](Index i) { return values[i]; };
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
    const Block<float> values(*from, fine);
    const double share = 1.0 / count_of(block);
    const double rounding = into.type == DataType::uint16 ? 0.5 : 0;
    std::vector<double> sums(box[2].size());
    fill(box, into, [&](Index view, Index row) {
      std::ranges::fill(sums, 0);
      for (Index k = view * block[0]; k < (view + 1) * block[0]; ++k) {
        for (Index j = row * block[1]; j < (row + 1) * block[1]; ++j) {
          const float* samples = values.at(k, j, fine[2].begin);
          for (Index offset = 0; offset < block[2]; ++offset) {
            for (Index i = 0; i < std::ssize(sums); ++i) sums[i] += samples[i * block[2] + offset];
          }
        }
      }
      return [=, sums = sums.data()](Index i) { return sums[i] * share + rounding; };
    });
  });
}

Projections without_scatter(Projections counts, const Scatter& scatter) {
  return view_by_view(std::move(counts), DataType::uint16, [=](Counts view) {
    return [constant = scatter_in(view, scatter)](int count) { return count - constant; };
  });
}

Projections line_integrals_by_estimated_beam(Projections counts, double dark) {
  std::vector<double> log_signals(greatest_count + 1);
  for (int count = 0; count <= greatest_count; ++count) log_signals[count] = std::log(std::max(count - dark, 1.0));
  return view_by_view(std::move(counts), DataType::float32, [log_signals](Counts view) {
    return
        [logs = log_signals.data(), beam = log_signals[open_beam_in(view)]](int count) { return beam - logs[count]; };
  });
}

}  // namespace raymill::rtk
