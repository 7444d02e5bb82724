#pragma once

#include <tiffio.h>

#include <array>
#include <cstdio>
#include <memory>
#include <string>

#include "core/fail.hpp"
#include "io/file.hpp"

namespace raymill {

/// libtiff on a borrowed file, with its errors kept for an exception instead of printed.
class Tiff {
 public:
  Tiff(const File& file, const char* mode) : file_(file) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_loss, &loss_);
    tiff_.reset(TIFFFdOpenExt(file.descriptor(), file.path().c_str(), mode, options.get()));
    require(tiff_ != nullptr);
  }
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;

  [[nodiscard]] TIFF* operator*() const { return tiff_.get(); }
  [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }

  /// Of the present page, or the format's default, or zero.
  template <class T>
  [[nodiscard]] T tag(std::uint32_t number) const {
    T value{};
    TIFFGetFieldDefaulted(**this, number, &value);
    return value;
  }

  void require(bool success) const {
    if (success && loss_.empty()) return;
    reject("{} is a damaged or unfinished TIFF file: {}", path().string(), success ? loss_ : error_);
  }

 private:
  static int keep_error(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format, va_list arguments) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    *static_cast<std::string*>(kept) = text.data();
    return 1;
  }

  /// Where JPEG data are missing, libtiff only warns, and makes up the pixels or leaves them unset.
  static int keep_loss(TIFF* tiff, void* kept, const char* module, const char* format, va_list arguments) {
    std::string warning;
    keep_error(tiff, &warning, module, format, arguments);
    if (warning.starts_with("Premature end of JPEG") || warning.starts_with("Improper JPEG strip/tile size") ||
        (warning.starts_with("Corrupt JPEG data") && warning.find("extraneous") == std::string::npos)) {
      *static_cast<std::string*>(kept) = warning;
    }
    return 1;
  }

  const File& file_;
  std::string error_;
  std::string loss_;
  std::unique_ptr<TIFF, decltype(&TIFFCleanup)> tiff_{nullptr, TIFFCleanup};
};

}  // namespace raymill
