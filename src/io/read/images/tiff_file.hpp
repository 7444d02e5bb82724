#pragma once

#include <tiffio.h>

#include <memory>
#include <string>

#include "io/file.hpp"

namespace raymill {

/// libtiff on a borrowed file, with its errors kept for an exception instead of printed.
class Tiff {
 public:
  Tiff(const File& file, const char* mode);
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;
  ~Tiff();

  [[nodiscard]] TIFF* operator*() const { return tiff_.get(); }
  [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }
  [[nodiscard]] Index file_bytes() const;

  /// Of the present page, or the format's default, or zero.
  template <class T>
  [[nodiscard]] T tag(std::uint32_t number) const {
    T value{};
    TIFFGetFieldDefaulted(**this, number, &value);
    return value;
  }

  void require(bool success) const;

 private:
  class Cursor;

  const File& file_;
  std::unique_ptr<Cursor> cursor_;
  std::string error_;
  std::string loss_;
  std::unique_ptr<TIFF, decltype(&TIFFCleanup)> tiff_{nullptr, TIFFCleanup};
};

}  // namespace raymill
