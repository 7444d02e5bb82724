// What the decoders of all picture formats share.
#pragma once

#include <csetjmp>
#include <cstdio>
#include <string>
#include <string_view>

#include "core/fail.hpp"
#include "io/file.hpp"
#include "io/pictures/pictures.hpp"

namespace raymill {

/// One file on its way to a picture.
class Decoding {
 public:
  Decoding(const std::filesystem::path& path, const Admission& admit);

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] const std::string& name() const { return file_.path().native(); }

  /// The file from its start, buffered.
  std::FILE* stream();

  void require_eight_bits(Index bits) const;

  /// Room for the pixels as they are stored. The decoder itself needs `working_bytes` more for each pixel.
  std::uint8_t* allocate(Index width, Index height, Index channels, Index working_bytes = 0);

  /// Takes the orientation from EXIF data, which start with a TIFF header. Malformed data state none.
  void read_exif(std::string_view exif);

  Picture take_upright();

  int orientation = 1;  ///< As TIFF and EXIF number them.

 private:
  File file_;
  const Admission& admit_;
  std::unique_ptr<char[]> buffer_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_{nullptr, std::fclose};
  Picture picture_;
};

/// libpng and libjpeg leave a failed call by `longjmp`. This makes that an exception.
class ErrorTrap {
 public:
  ErrorTrap(const Decoding& decoding, const char* format) : decoding_(decoding), format_(format) {}

  /// `calls` must hold nothing that has a destructor.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(way_out_) != 0) reject("{} is a damaged or unfinished {} file: {}", decoding_.name(), format_, message_);
    calls();
  }

  [[noreturn]] void spring(const char* message) {
    message_ = message;
    std::longjmp(way_out_, 1);
  }

 private:
  const Decoding& decoding_;
  const char* format_;
  std::string message_;
  std::jmp_buf way_out_{};
};

void decode_png(Decoding& decoding);
void decode_jpeg(Decoding& decoding);
void decode_tiff(Decoding& decoding);
void decode_pnm(Decoding& decoding);

}  // namespace raymill
