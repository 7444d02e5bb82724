#include "engine/cached.hpp"

#include <mutex>
#include <vector>

#include "core/view.hpp"
#include "device/cpu/cpu_device.hpp"

namespace raymill {
namespace {

class Cached final : public Source {
 public:
  Cached(std::shared_ptr<const Source> source, const Box& box)
      : source_(std::move(source)),
        box_(box),
        band_rows_(ceil_div(band_bytes, box[2].size() * bytes_of(source_->type()))),
        memory_(cpu::allocate(count_of(box) * bytes_of(source_->type()))),
        array_{.data = memory_.get(), .type = source_->type(), .shape = shape_of(box)},
        bands_(box[0].size() * ceil_div(box[1].size(), band_rows_)) {}

  [[nodiscard]] Shape shape() const override { return source_->shape(); }
  [[nodiscard]] DataType type() const override { return source_->type(); }

  void read(const Box& box, const Array& into) const override {
    for (const Box& part : tiles_of(relative_to(box, box_), {1, band_rows_, array_.shape[2]})) {
      fill(part[0].begin, part[1].begin / band_rows_);
      copy_array(crop(array_, part), crop(into, relative_to(part, relative_to(box, box_))));
    }
  }

 private:
  static constexpr Index band_bytes = Index{256} << 10;

  struct Band {
    std::mutex mutex;
    bool filled = false;
  };

  void fill(Index frame, Index number) const {
    Band& band = bands_[number * box_[0].size() + frame];
    const std::scoped_lock lock(band.mutex);
    if (band.filled) return;
    const Index first_row = box_[1].begin + number * band_rows_;
    const Box box{Range{box_[0].begin + frame, box_[0].begin + frame + 1},
                  intersect(Range{first_row, first_row + band_rows_}, box_[1]), box_[2]};
    source_->read(box, crop(array_, relative_to(box, box_)));
    band.filled = true;
  }

  std::shared_ptr<const Source> source_;
  Box box_;
  Index band_rows_;
  Buffer memory_;
  Array array_;
  mutable std::vector<Band> bands_;
};

}  // namespace

std::shared_ptr<const Source> cache_in_memory(std::shared_ptr<const Source> source, const Box& box) {
  return std::make_shared<Cached>(std::move(source), box);
}

}  // namespace raymill
