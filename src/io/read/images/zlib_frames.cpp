// A stream cannot seek, so the decoder's state is saved every few frames on the first way through. Any thread can
// later resume from such a mark.
#include "io/read/images/zlib_frames.hpp"

#include <zlib.h>

#include <mutex>

#include "core/fail.hpp"
#include "core/view.hpp"

namespace raymill {
namespace {

/// A place in the stream.
class Inflater {
 public:
  explicit Inflater(const Range& stored) : left_(stored) {
    constexpr int zlib_or_gzip = MAX_WBITS + 32;
    if (inflateInit2(&stream_, zlib_or_gzip) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater& other) : left_(other.left_) {
    if (inflateCopy(&stream_, const_cast<z_stream*>(&other.stream_)) != Z_OK) throw std::bad_alloc();
  }
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  void fill(const File& file, std::span<std::byte> values) {
    if (inflate_into(file, values) < values.size()) {
      reject("{} is damaged: its compressed values end before its header says", file.path().string());
    }
  }

  /// Has zlib check the sum that ends the stream.
  void finish(const File& file) {
    std::byte extra{};
    if (inflate_into(file, {&extra, 1}) > 0) {
      reject("{} holds more compressed values than its header says", file.path().string());
    }
  }

 private:
  std::size_t inflate_into(const File& file, std::span<std::byte> values) {
    std::vector<std::byte> input(std::clamp<std::size_t>(values.size(), 1U << 10U, 1U << 18U));
    std::size_t done = 0;
    for (int status = Z_OK; done < values.size() && status != Z_STREAM_END;) {
      const Index count = std::min(std::ssize(input), left_.size());
      file.read(left_.begin, std::span(input).first(count));
      stream_.next_in = reinterpret_cast<Bytef*>(input.data());
      stream_.avail_in = count;
      stream_.next_out = reinterpret_cast<Bytef*>(values.data() + done);
      stream_.avail_out = std::min<std::size_t>(values.size() - done, 1U << 30U);
      status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_BUF_ERROR) reject("{} is cut off within its compressed values", file.path().string());
      if (status != Z_OK && status != Z_STREAM_END) {
        reject("{} is damaged: {}", file.path().string(), stream_.msg == nullptr ? zError(status) : stream_.msg);
      }
      left_.begin += count - stream_.avail_in;
      done = reinterpret_cast<std::byte*>(stream_.next_out) - values.data();
    }
    return done;
  }

  z_stream stream_{};
  Range left_;  ///< The bytes of the file that are still to come.
};

class ZlibFrames {
 public:
  ZlibFrames(const FrameRun& run, Index bytes)
      : path_(run.file), layout_(run.layout), stored_{layout_.offset, layout_.offset + bytes}, step_(run.unit[0]) {}

  void read(const Box& box, const Array& into) {
    const File file = File::open(path_);
    for (const Box& part : tiles_of(box, {step_, layout_.shape[1], layout_.shape[2]})) {
      const Index mark = part[0].begin / step_;
      const Array place = crop(into, relative_to(part, box));
      std::unique_lock lock(mutex_);
      while (std::ssize(marks_) < mark) advance(file, {}, place);
      if (std::ssize(marks_) == mark && (mark + 1) * step_ < layout_.shape[0]) {
        advance(file, part, place);
      } else {
        const std::unique_ptr<Inflater> inflater = resume(mark);
        lock.unlock();
        decode(file, *inflater, mark, part, place);
      }
    }
    if (layout_.big_endian) swap_bytes(into);
  }

 private:
  [[nodiscard]] std::unique_ptr<Inflater> resume(Index mark) const {
    return mark == 0 ? std::make_unique<Inflater>(stored_) : std::make_unique<Inflater>(*marks_[mark - 1]);
  }

  void advance(const File& file, const Box& wanted, const Array& into) {
    std::unique_ptr<Inflater> inflater = resume(std::ssize(marks_));
    decode(file, *inflater, std::ssize(marks_), wanted, into);
    marks_.push_back(std::move(inflater));
  }

  /// Decodes from one mark to the next, and keeps what lies in `wanted`.
  void decode(const File& file, Inflater& inflater, Index mark, const Box& wanted, const Array& into) const {
    const Box span = intersect(whole(layout_.shape), {Range{mark * step_, (mark + 1) * step_},
                                                      Range{0, layout_.shape[1]}, Range{0, layout_.shape[2]}});
    const Index rows = ceil_div(Index{1} << 20, layout_.shape[2] * bytes_of(layout_.type));
    std::vector<std::byte> values;
    for (const Box& band : tiles_of(span, {ceil_div(rows, layout_.shape[1]), rows, layout_.shape[2]})) {
      values.resize(count_of(band) * bytes_of(layout_.type));
      inflater.fill(file, values);
      const Box kept = intersect(band, wanted);
      if (count_of(kept) == 0) continue;
      const ConstArray decoded{values.data(), layout_.type, shape_of(band)};
      copy_array(crop(decoded, relative_to(kept, band)), crop(into, relative_to(kept, wanted)));
    }
    if (span[0].end == layout_.shape[0]) inflater.finish(file);
  }

  std::filesystem::path path_;
  RawLayout layout_;
  Range stored_;
  Index step_;  ///< Frames between marks.
  std::mutex mutex_;
  std::vector<std::unique_ptr<Inflater>> marks_;  ///< After 1, 2, ... steps.
};

}  // namespace

void decode_as_zlib(FrameRun& run, Index bytes) {
  constexpr Index best_ratio = 1032;  // Deflate's, by zlib's technical notes.
  constexpr Index most_marks = 512;   // Of 40 kB each.
  constexpr Index least_step_bytes = Index{1} << 20;
  const Shape shape = run.layout.shape;
  const Index needed = checked_bytes(shape, run.layout.type, run.file.native());
  if (needed / best_ratio >= bytes) {
    reject("{} is cut off: {} compressed bytes cannot hold the {} that its header needs", run.file.string(), bytes,
           needed);
  }
  const Index step = std::max(ceil_div(shape[0], most_marks), least_step_bytes / (needed / shape[0]));
  run.unit = {std::min(step, shape[0]), shape[1], shape[2]};
  run.decode = [frames = std::make_shared<ZlibFrames>(run, bytes)](const Box& box, const Array& into) {
    frames->read(box, into);
  };
}

}  // namespace raymill
