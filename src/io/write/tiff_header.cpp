#include "io/write/tiff_header.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/view.hpp"
#include "io/raw_array.hpp"

namespace raymill {
namespace {

using namespace std::string_view_literals;

constexpr Index largest_long = std::numeric_limits<std::uint32_t>::max();

/// The Software tag's value. It is stored at a fixed place, so that our files are known from their first bytes.
constexpr std::string_view software = "raymill volume\0\0"sv;
constexpr Index software_tag = 305;
constexpr Index software_at = 16;
constexpr Index directory_at = software_at + std::ssize(software);

enum FieldType : std::uint8_t { ascii = 2, short_integer = 3, long_integer = 4, rational = 5, long8 = 16 };

/// What the resolution tags count pixels in.
struct Length {
  double millimetres;
  Index code;  ///< 1 is no unit.
};

constexpr Length centimetre{10, 3};
constexpr Length micrometre{1e-3, 1};

struct Field {
  Index tag;
  FieldType type;
  Index count;
  std::string bytes;
};

std::string little_endian(Index value, Index bytes) {
  return {reinterpret_cast<const char*>(&value), std::size_t(bytes)};
}

Field integer(Index tag, FieldType type, Index value) {
  const Index wide_bytes = type == long8 ? 8 : 4;
  return {tag, type, 1, little_endian(value, type == short_integer ? 2 : wide_bytes)};
}

Field text(Index tag, std::string_view letters) {
  return {tag, ascii, std::ssize(letters) + 1, std::string(letters) + '\0'};
}

Field fraction(Index tag, double value) {
  constexpr auto most = static_cast<double>(largest_long);
  Index denominator = 1;
  while (denominator < 1'000'000'000 && value * static_cast<double>(denominator * 10) <= most) denominator *= 10;
  const Index numerator = std::llround(std::clamp(value * static_cast<double>(denominator), 1.0, most));
  return {tag, rational, 1, little_endian(numerator, 4) + little_endian(denominator, 4)};
}

Index pixel_bytes(const TiffImage& image) { return image.rows * image.columns * bytes_of(image.type); }

/// In the order of their tags, as TIFF asks.
std::vector<Field> fields_of(const TiffImage& image, Index pixels_at, FieldType offset_type, Length unit) {
  const std::array<double, 2> spacing = image.pixel_size.value_or(std::array{unit.millimetres, unit.millimetres});
  std::vector<Field> fields{
      integer(256, long_integer, image.columns),                      // ImageWidth
      integer(257, long_integer, image.rows),                         // ImageLength
      integer(258, short_integer, 8 * bytes_of(image.type)),          // BitsPerSample
      integer(259, short_integer, 1),                                 // Compression: none
      integer(262, short_integer, 1),                                 // PhotometricInterpretation: 0 is black
      text(270, image.description),                                   // ImageDescription
      integer(273, offset_type, pixels_at),                           // StripOffsets
      integer(277, short_integer, 1),                                 // SamplesPerPixel
      integer(278, long_integer, image.rows),                         // RowsPerStrip
      integer(279, offset_type, pixel_bytes(image)),                  // StripByteCounts
      fraction(282, unit.millimetres / spacing[1]),                   // XResolution
      fraction(283, unit.millimetres / spacing[0]),                   // YResolution
      integer(296, short_integer, image.pixel_size ? unit.code : 1),  // ResolutionUnit
      text(software_tag, software.substr(0, software.find('\0'))),    // Software
      integer(339, short_integer, is_integer(image.type) ? 1 : 3),    // SampleFormat: unsigned or float
  };
  if (image.description.empty()) std::erase_if(fields, [](const Field& field) { return field.tag == 270; });
  return fields;
}

std::string start_of_file(Index word) {
  std::string header = std::string(word == 8 ? "II+\0\x08\0\0\0"sv : "II*\0"sv) + little_endian(directory_at, word);
  header.resize(software_at);
  return header.append(software);
}

/// Adds a directory and the values that do not fit in it. The next directory, if any, must follow at once.
void append_directory(std::string& header, const std::vector<Field>& fields, Index word, bool is_last) {
  header += little_endian(std::ssize(fields), word == 8 ? 8 : 2);
  const Index values_at = std::ssize(header) + std::ssize(fields) * (4 + 2 * word) + word;
  std::string values;
  for (const Field& field : fields) {
    std::string slot = field.bytes;
    if (field.tag == software_tag) {
      slot = little_endian(software_at, word);
    } else if (std::ssize(slot) > word) {
      slot = little_endian(values_at + std::ssize(values), word);
      values.append(field.bytes).append(field.bytes.size() % 2, '\0');
    }
    slot.resize(word);
    header += little_endian(field.tag, 2) + little_endian(field.type, 2) + little_endian(field.count, word) + slot;
  }
  header += little_endian(is_last ? 0 : values_at + std::ssize(values), word) + values;
}

Index header_bytes(const TiffImage& image, Index pages) {
  return round_up(pages * tiff_page_bytes + std::ssize(image.description), page_bytes);
}

}  // namespace

std::string tiff_header(const TiffImage& image) {
  const Index pixels_at = header_bytes(image, 1);
  const bool is_big = pixels_at + pixel_bytes(image) > largest_long;
  const Index word = is_big ? 8 : 4;
  std::string header = start_of_file(word);
  append_directory(header, fields_of(image, pixels_at, is_big ? long8 : long_integer, centimetre), word, true);
  header.resize(pixels_at);
  return header;
}

std::string tiff_stack_header(const TiffImage& image, Index pages) {
  const Index pixels_at = header_bytes(image, pages);
  std::string header = start_of_file(8);
  TiffImage next = image;
  for (Index page = 0; page < pages; ++page) {
    append_directory(header, fields_of(next, pixels_at + page * pixel_bytes(image), long8, micrometre), 8,
                     page + 1 == pages);
    next.description.clear();
  }
  header.resize(pixels_at);
  return header;
}

bool is_our_tiff(std::string_view start) {
  return start.starts_with("II") && start.find(software) == static_cast<std::size_t>(software_at);
}

}  // namespace raymill
