// ESRF's data format: a text header in braces before each block of pixels.

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "io/read/images/images.hpp"
#include "io/read/settings.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

/// Through the line end after the closing brace. Empty if only padding is left.
std::string header_at(const File& file, Index offset, Index file_bytes) {
  for (Index length = 1024;; length = std::min(8 * length, limits::header_bytes)) {
    std::string text(std::min(length, file_bytes - offset), '\0');
    file.read(offset, std::as_writable_bytes(std::span(text)));
    const std::size_t start = text.find_first_not_of(std::string_view(" \r\n\0", 4));
    const bool is_last = offset + length >= file_bytes;
    if (start == std::string::npos && offset > 0 && is_last) return {};
    if (start == std::string::npos || text[start] != '{') {
      reject("{} has no EDF header at byte {}", file.path().string(), offset);
    }
    const std::size_t end = std::min(text.find("}\n"), text.find("}\r\n"));
    if (end != std::string::npos) return text.substr(0, text.find('\n', end) + 1);
    if (is_last) reject("{} is cut off within the header at byte {}", file.path().string(), offset);
    if (length == limits::header_bytes) reject("{} has a header of over {}", file.path().string(), bytes_text(length));
  }
}

DataType type_of(const Settings& header) {
  using enum DataType;
  const std::string word = header.word("DataType");
  if (is_one_of(word, {"floatvalue", "float", "float32", "floatieee32"})) return float32;
  if (is_one_of(word, {"doublevalue", "double", "float64", "floatieee64", "doubleieee64"})) return float64;
  const bool is_signed = word.starts_with("signed");
  if (is_signed || word.starts_with("unsigned")) {
    const std::string_view width = std::string_view(word).substr(word.find('d') + 1);
    if (is_one_of(width, {"byte", "8"})) return is_signed ? int8 : uint8;
    if (is_one_of(width, {"short", "shortinteger", "16"})) return is_signed ? int16 : uint16;
    if (is_one_of(width, {"integer", "long", "32"})) return is_signed ? int32 : uint32;
    if (width == "64") return is_signed ? int64 : uint64;
  }
  header.reject_value("DataType", "one of EDF's integers or floats");
}

RawLayout layout_of(const Settings& header, Index offset) {
  if (!is_one_of(header.word("Compression"), {"", "none", "no", "nocompression"})) {
    reject("{} is compressed ({}); raymill reads uncompressed EDF", header.name(), header.text("Compression"));
  }
  if (header.has("EDF_BinaryFileName")) header.reject_value("EDF_BinaryFileName", "supported: pixels must follow");
  const std::string order = header.word("ByteOrder");
  if (!is_one_of(order, {"lowbytefirst", "highbytefirst"})) {
    header.reject_value("ByteOrder", "LowByteFirst or HighByteFirst");
  }
  const auto length = [&](std::string_view key) { return header.has(key) ? header.count(key) : 1; };
  return {{length("Dim_3"), length("Dim_2"), header.count("Dim_1")}, type_of(header), offset, order == "highbytefirst"};
}

}  // namespace

ImageFile read_edf(const File& file, const ScanOptions& /*options*/) {
  ImageFile image;
  const Index file_bytes = file.size();
  if (file_bytes == 0) reject("{} is empty", file.path().string());
  for (Index offset = 0; offset < file_bytes && std::ssize(image.runs) <= limits::frames;) {
    const std::string text = header_at(file, offset, file_bytes);
    if (text.empty()) break;
    Settings header(file.path().string());
    for (const std::string& entry : split(text, "{;\r\n")) header.add(entry);
    offset += std::ssize(text);
    const FrameRun& run = image.runs.emplace_back(FrameRun{file.path(), layout_of(header, offset)});
    require_room(run, file_bytes);

    const Index pixel_bytes = count_of(run.layout.shape) * bytes_of(run.layout.type);
    const std::string_view size = header.first_of({"EDF_BinarySize", "Size"});
    const Index block_bytes = header.has(size) ? header.count(size) : pixel_bytes;
    if (block_bytes < pixel_bytes) header.reject_value(size, fmt::format("the {} bytes of its pixels", pixel_bytes));
    offset += block_bytes;
  }
  return image;
}

}  // namespace raymill
