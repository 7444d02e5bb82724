// The EMPAD detector: raw float32 frames, and an XML file that names them.
#include <pugixml.hpp>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "io/frame_series.hpp"
#include "io/frames/frames.hpp"
#include "io/read/text.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

constexpr Index side = 128;
constexpr Index footer_bytes = 2 * side * Index{sizeof(float)};  // Two rows that are not image.
constexpr Index frame_bytes = side * side * Index{sizeof(float)} + footer_bytes;

/// Empty if the XML is not an acquisition's.
fs::path data_of(const fs::path& settings, const pugi::xml_document& document) {
  const fs::path name = document.document_element().child("raw_file").attribute("filename").value();
  return name.empty() ? name : settings.parent_path() / name.filename();
}

/// Versions disagree on where the true size stands, so these are in the order of trust.
std::vector<ScanSize> stated_sizes(const pugi::xml_node& root, const fs::path& data) {
  const auto pair = [](const pugi::xml_node& node, const char* x, const char* y) {
    return ScanSize{node.child(x).text().as_int(), node.child(y).text().as_int()};
  };
  std::vector<ScanSize> sizes{pair(root, "pix_x", "pix_y")};
  const Series named = series_among({data}).front();
  if (const auto& numbers = named.files[0].numbers;
      named.words == std::vector<std::string>{"scan", "x", "y"} && numbers.size() == 2) {
    sizes.push_back({std::min(numbers[0], limits::frames), std::min(numbers[1], limits::frames)});
  }
  for (const char* mode : {"acquire", "search"}) {
    sizes.push_back(
        pair(root.find_child_by_attribute("scan_parameters", "mode", mode), "scan_resolution_x", "scan_resolution_y"));
  }
  std::erase_if(sizes, [](const ScanSize& size) { return size.columns <= 0 || size.rows <= 0; });
  return sizes;
}

}  // namespace

std::optional<fs::path> empad_settings_of(const fs::path& path) {
  if (extension_of(path) == ".xml") return path;
  if (extension_of(path) != ".raw") return std::nullopt;
  for (const fs::path& file : list(path.has_parent_path() ? path.parent_path() : ".").files) {
    std::error_code unreachable;
    if (extension_of(file) != ".xml" || fs::file_size(file, unreachable) > limits::header_bytes) continue;
    pugi::xml_document document;
    if (!document.load_file(file.c_str())) continue;
    if (data_of(file, document).filename() == path.filename()) return file;
  }
  return std::nullopt;
}

FrameStack open_empad(const fs::path& settings, const FrameInput& input) {
  const std::string xml = contents_of(settings, "an EMPAD's settings", limits::header_bytes);
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_buffer(xml.data(), xml.size()); !parsed) {
    reject("{} is not well-formed XML at byte {}: {}", settings.string(), parsed.offset, parsed.description());
  }
  const fs::path data = data_of(settings, document);
  if (data.empty()) reject("{} names no raw_file, so it is not an EMPAD acquisition", settings.string());
  const Index bytes = File::open(data).size();
  if (bytes == 0 || bytes % frame_bytes != 0) {
    reject("{} has {} bytes, which is not whole EMPAD frames of {}", data.string(), bytes, frame_bytes);
  }
  const Index frames = bytes / frame_bytes;
  FrameStack stack{.source = frame_series({{data, {{frames, side, side}, DataType::float32, 0, false, footer_bytes}}}),
                   .format = "EMPAD",
                   .files = {settings, data},
                   .scan_origin = settings.string()};
  const pugi::xml_node root = document.document_element();
  if (input.scan) return stack;
  if (std::string_view(root.child("type").text().get()) == "series") {
    const Index count = root.child("count").text().as_llong();
    if (count != frames) reject("{} has {} frames, but {} says {}", data.string(), frames, settings.string(), count);
    return stack;
  }
  std::string stated;
  for (const ScanSize& size : stated_sizes(root, data)) {
    if (size.columns * size.rows == frames && !stack.scan) stack.scan = size;
    stated += fmt::format("{}{} x {}", stated.empty() ? "" : ", ", size.columns, size.rows);
  }
  if (!stack.scan) {
    reject("{} has {} frames, which fits no scan size in {} ({}); give --scan-shape", data.string(), frames,
           settings.string(), stated);
  }
  return stack;
}

}  // namespace raymill
