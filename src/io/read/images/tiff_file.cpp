#include "io/read/images/tiff_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>

#include "core/box.hpp"
#include "core/fail.hpp"

namespace raymill {
namespace {

int keep_error(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  *static_cast<std::string*>(kept) = text.data();
  return 1;
}

/// Where JPEG data are missing, libtiff only warns, and makes up the pixels or leaves them unset.
int keep_loss(TIFF* tiff, void* kept, const char* module, const char* format, va_list arguments) {
  std::string warning;
  keep_error(tiff, &warning, module, format, arguments);
  if (warning.starts_with("Premature end of JPEG") || warning.starts_with("Improper JPEG strip/tile size") ||
      (warning.starts_with("Corrupt JPEG data") && warning.find("extraneous") == std::string::npos)) {
    *static_cast<std::string*>(kept) = warning;
  }
  return 1;
}

}  // namespace

/// libtiff reads a page's tags in a dozen small steps, which here cost one system call.
class Tiff::Cursor {
 public:
  explicit Cursor(const File& file) : descriptor_(file.descriptor()), size_(file.size()) {}

  static tmsize_t read(thandle_t handle, void* into, tmsize_t bytes) {
    Cursor& cursor = *static_cast<Cursor*>(handle);
    tmsize_t done = 0;
    while (done < bytes && cursor.at_ < cursor.size_) {
      const Index moved = cursor.read_some(static_cast<std::byte*>(into) + done, bytes - done);
      if (moved < 0 && errno == EINTR) continue;
      if (moved <= 0) break;
      done += moved;
      cursor.at_ += moved;
    }
    return done;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    Cursor& cursor = *static_cast<Cursor*>(handle);
    const auto target = Index(offset + toff_t(whence == SEEK_CUR ? cursor.at_ : whence == SEEK_END ? cursor.size_ : 0));
    if (target < 0) return toff_t(-1);
    cursor.at_ = target;
    return toff_t(target);
  }

  static toff_t size(thandle_t handle) { return toff_t(static_cast<Cursor*>(handle)->size_); }

 private:
  static constexpr Index block_bytes = 4096;

  Index read_some(std::byte* into, Index most) {
    if (most >= block_bytes) return pread(descriptor_, into, most, at_);
    if (at_ < held_.begin || at_ >= held_.end) {
      const Index first = at_ / block_bytes * block_bytes;
      const Index got = pread(descriptor_, block_.data(), block_bytes, first);
      if (got < 0) return got;
      held_ = {first, first + got};
    }
    const Index bytes = std::min(most, held_.end - at_);
    if (bytes <= 0) return 0;
    std::copy_n(block_.begin() + (at_ - held_.begin), bytes, into);
    return bytes;
  }

  int descriptor_;
  Index size_;
  Index at_ = 0;
  Range held_;  ///< The part of the file that `block_` has.
  std::array<std::byte, block_bytes> block_{};
};

Tiff::Tiff(const File& file, const char* mode) : file_(file), cursor_(std::make_unique<Cursor>(file)) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_loss, &loss_);
  const auto no_writing = [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; };
  const auto no_closing = [](thandle_t) { return 0; };
  tiff_.reset(TIFFClientOpenExt(file.path().c_str(), mode, cursor_.get(), Cursor::read, no_writing, Cursor::seek,
                                no_closing, Cursor::size, nullptr, nullptr, options.get()));
  require(tiff_ != nullptr);
}

Tiff::~Tiff() = default;

Index Tiff::file_bytes() const { return Index(Cursor::size(cursor_.get())); }

void Tiff::require(bool success) const {
  if (success && loss_.empty()) return;
  reject("{} is a damaged or unfinished TIFF file: {}", path().string(), success ? loss_ : error_);
}

}  // namespace raymill
