#include "engine/decoded.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/view.hpp"
#include "device/cpu/cpu_device.hpp"

namespace raymill {
namespace {

class InMemory final : public Decoded {
 public:
  InMemory(const Source& original, const Box& box)
      : Decoded(original, box),
        memory_(cpu::allocate(count_of(box) * bytes_of(original.type()))),
        array_{.data = memory_.get(), .type = original.type(), .shape = shape_of(box)} {}

  void read(const Box& box, const Array& into) const override { copy_array(part(box), into); }
  void store(const Box& piece, const ConstArray& from) override { copy_array(from, part(piece)); }

 private:
  [[nodiscard]] Array part(const Box& box) const { return crop(array_, relative_to(box, held())); }

  Buffer memory_;
  Array array_;
};

class OnDisk final : public Decoded {
 public:
  OnDisk(const Source& original, const Box& box, Index band_rows, const std::filesystem::path& folder)
      : Decoded(original, box),
        folder_(folder),
        row_bytes_(box[2].size() * bytes_of(original.type())),
        band_rows_(round_up(ceil_div(least_write, row_bytes_), band_rows)) {
    const Index bytes = count_of(box) * bytes_of(original.type());
    std::error_code error;
    const auto room = Index(std::filesystem::space(folder, error).available);
    if (error) reject("--scratch {}: {}", folder.string(), error.message());
    if (room < bytes) {
      fail("{} has {} free, and decoding the input needs {}; give another --scratch or more --memory", folder.string(),
           bytes_text(room), bytes_text(bytes));
    }
    std::string name = folder / ".raymill-scratch-XXXXXX";
    file_ = mkostemp(name.data(), O_CLOEXEC);
    if (file_ < 0) fail_in_folder(errno);
    unlink(name.c_str());
  }

  OnDisk(const OnDisk&) = delete;
  OnDisk& operator=(const OnDisk&) = delete;
  ~OnDisk() override { close(file_); }

  void read(const Box& box, const Array& into) const override { move(box, into, pread); }
  void store(const Box& piece, const ConstArray& from) override { move(piece, from, pwrite); }

 private:
  static constexpr Index least_write = Index{32} << 10;

  [[noreturn]] void fail_in_folder(int error) const {
    fail("cannot use a scratch file in {}: {}; give another --scratch", folder_.string(),
         std::generic_category().message(error));
  }

  template <class Void, class Call>
  void move(const Box& box, const BasicArray<Void>& array, Call call) const {
    const Box inside = relative_to(box, held());
    for (const Box& part : tiles_of(inside, {inside[0].end, band_rows_, inside[2].end})) {
      const Index band_start = part[1].begin / band_rows_ * band_rows_;
      const Index band_height = std::min(band_rows_, held()[1].size() - band_start);
      const Index rows_per_run = array.strides[1] == array.shape[2] ? part[1].size() : 1;
      for (Index frame = part[0].begin; frame < part[0].end; ++frame) {
        for (Index row = part[1].begin; row < part[1].end; row += rows_per_run) {
          const Index offset = (band_start * held()[0].size() + frame * band_height + row - band_start) * row_bytes_;
          auto* data = address_of(array, frame - inside[0].begin, row - inside[1].begin);
          for (Index done = 0; done < rows_per_run * row_bytes_;) {
            const Index moved = call(file_, data + done, rows_per_run * row_bytes_ - done, offset + done);
            if (moved <= 0) fail_in_folder(moved < 0 ? errno : EIO);
            done += moved;
          }
        }
      }
    }
  }

  std::filesystem::path folder_;
  Index row_bytes_;
  Index band_rows_;
  int file_ = -1;
};

}  // namespace

std::unique_ptr<Decoded> hold_in_memory(const Source& original, const Box& box) {
  return std::make_unique<InMemory>(original, box);
}

std::unique_ptr<Decoded> hold_on_disk(const Source& original, const Box& box, Index band_rows,
                                      const std::filesystem::path& folder) {
  return std::make_unique<OnDisk>(original, box, band_rows, folder);
}

}  // namespace raymill
