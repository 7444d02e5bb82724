#include "io/pictures/pictures.hpp"

#include <algorithm>

#include "io/pictures/decoding.hpp"
#include "io/read/listing.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr const char* formats = "PNG, JPEG, TIFF, PGM or PPM";

auto decoder_for(const Decoding& decoding) {
  const std::string start = decoding.file().head(4);
  if (start == "\x89PNG") return decode_png;
  if (start.starts_with("\xFF\xD8\xFF")) return decode_jpeg;
  if (is_one_of(start, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})) return decode_tiff;
  if (start.size() > 2 && start[0] == 'P' && start[1] >= '1' && start[1] <= '6') return decode_pnm;
  if (start.empty()) reject("{} is empty", decoding.name());
  reject("{} is not a {} file", decoding.name(), formats);
}

/// Pictures that no decoder reads count too, so that they are refused rather than passed over.
bool is_picture(const fs::path& path) {
  return is_one_of(extension_of(path), {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".pbm", ".pgm", ".ppm",
                                        ".pnm", ".bmp", ".gif", ".webp", ".heic", ".avif", ".jp2"});
}

}  // namespace

Picture read_picture(const fs::path& path, const Admission& admit) {
  Decoding decoding(path, admit);
  decoder_for(decoding)(decoding);
  return decoding.take_upright();
}

Picture read_picture(const fs::path& path) { return read_picture(path, {}); }

Paths picture_files(std::span<const fs::path> places) {
  Paths all;
  for (const fs::path& place : places) {
    if (!names_many(place)) {
      all.push_back(File::open(place).path());  // A slip in the last name is found before hours of work.
      continue;
    }
    Paths files = list(place).files;
    std::erase_if(files, [](const fs::path& file) { return !is_picture(file); });
    if (files.empty()) reject("{} holds no {} file; folders within it are not searched", place.string(), formats);
    std::ranges::sort(files, [](const fs::path& a, const fs::path& b) { return a.native() < b.native(); });
    std::ranges::move(files, std::back_inserter(all));
  }
  return all;
}

}  // namespace raymill
