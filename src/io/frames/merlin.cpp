// Quantum Detectors' Merlin: each frame is a text header and its pixels. Rows keep the file's order.
#include <cmath>
#include <cstring>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "io/frame_series.hpp"
#include "io/frames/frames.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "MQ1,";
constexpr Index shortest_header = 128;  // Holds all fields up to the exposure.

struct Header {
  Index number = 0;
  Index bytes = 0;
  Index chips = 1;
  Index columns = 0;  ///< As stored.
  Index rows = 0;
  std::string type;
  bool is_square_quad = false;
  double exposure = 0;
};

Header header_at(const File& file, Index offset) {
  std::string text(shortest_header, '\0');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  const std::vector<std::string> fields = split(text, ",");
  const auto number = [&](std::size_t field, double least, double most) {
    const double value = field < fields.size() ? number_in(without_blanks(fields[field])).value_or(-1) : -1;
    if (!text.starts_with(magic) || value < least || value > most) {
      reject("{} has a damaged Merlin header at byte {}: field {} cannot be read", file.path().string(), offset, field);
    }
    return value;
  };
  const double exposure = number(10, 0, 1e9);
  return {Index(number(1, 0, 1e15)),  Index(number(2, shortest_header, 1e5)),
          Index(number(3, 1, 64)),    Index(number(4, 1, 1e5)),
          Index(number(5, 1, 1e5)),   fields[6],
          contains(fields[7], "2x2"), exposure};
}

/// How RAW frames are packed into big-endian 64-bit words, with the first pixel in the lowest bits.
struct Packing {
  int bits = 1;    ///< That a pixel takes.
  int halves = 1;  ///< At 24 bits, two images of 12, the high one first.
  Index rows = 0;
  Index columns = 0;
  bool is_quad = false;

  [[nodiscard]] Index bytes() const { return halves * rows * columns * bits / 8; }
  [[nodiscard]] DataType type() const {
    return halves == 2 ? DataType::uint32 : bits == 16 ? DataType::uint16 : DataType::uint8;
  }

  /// A quad's stored row holds chips 4, 3, 2 and 1. The lower two, 3 and 4, lie turned by half a turn.
  [[nodiscard]] Index stored_at(Index y, Index x) const {
    if (!is_quad) return y * columns + x;
    const Index chip = columns / 4;
    if (y < rows) return y * columns + (3 - x / chip) * chip + x % chip;
    return (2 * rows - 1 - y) * columns + 2 * chip - 1 - x;
  }

  [[nodiscard]] std::uint32_t value(const std::uint64_t* words, Index index) const {
    const auto half = [&](Index at) {
      return std::uint32_t(__builtin_bswap64(words[at * bits / 64]) >> (at * bits % 64)) & ((1U << bits) - 1);
    };
    return halves == 1 ? half(index) : half(index) << 12U | half(index + rows * columns);
  }
};

Packing packing_of(const File& file, const Header& header) {
  const std::string text = file.head(header.bytes);
  const std::vector<std::string> fields = split(text.substr(0, text.find('\0')), ", ");
  const auto tag = std::ranges::find(fields, "MQ1A");
  const double depth = fields.end() - tag > 3 ? number_in(tag[3]).value_or(0) : 0;
  if (depth != 1 && depth != 6 && depth != 12 && depth != 24) {
    reject("{} is RAW, and its header gives no counter depth of 1, 6, 12 or 24", file.path().string());
  }
  const int halves = depth == 24 ? 2 : 1;
  const Packing packing{depth == 1   ? 1
                        : depth == 6 ? 8
                                     : 16,
                        halves, header.rows, header.columns / halves, header.chips == 4 && header.is_square_quad};
  if (packing.columns % 64 != 0 || packing.columns == 0 || (header.chips > 1 && !packing.is_quad)) {
    reject("{} is RAW from {} chips in {} columns; only one chip and 2x2 quads are known", file.path().string(),
           header.chips, header.columns);
  }
  return packing;
}

FrameRun packed_run(const fs::path& path, const Header& header, const Packing& packing) {
  const Shape frame{1, packing.rows * (packing.is_quad ? 2 : 1), packing.columns / (packing.is_quad ? 2 : 1)};
  const auto decode = [=](const Box& box, const Array& into) {
    const File file = File::open(path);
    std::vector<std::uint64_t> words(packing.bytes() / 8);
    const auto unpack = [&]<class T>(T, Index at) {
      for (Index y = box[1].begin; y < box[1].end; ++y) {
        T* row = view_as<T>(into).row(at, y - box[1].begin);
        for (Index x = box[2].begin; x < box[2].end; ++x)
          *row++ = T(packing.value(words.data(), packing.stored_at(y, x)));
      }
    };
    for (Index at = 0; at < box[0].size(); ++at) {
      file.read((box[0].begin + at) * (header.bytes + packing.bytes()) + header.bytes,
                std::as_writable_bytes(std::span(words)));
      with_type(packing.type(), [&](auto value) { unpack(value, at); });
    }
  };
  return {path, {frame, packing.type()}, frame, decode};
}

struct Part {
  FrameRun run;
  Index first_number = 0;
  Index frame_bytes = 0;  ///< With the header.
};

Part open_part(const fs::path& path, std::vector<std::string>& warnings) {
  const File file = File::open(path);
  const Header header = header_at(file, 0);
  Part part{.first_number = header.number};
  if (header.type == "R64") {
    const Packing packing = packing_of(file, header);
    part.run = packed_run(path, header, packing);
    part.frame_bytes = header.bytes + packing.bytes();
  } else if (is_one_of(header.type, {"U08", "U16", "U32"})) {
    const DataType type = header.type == "U08"   ? DataType::uint8
                          : header.type == "U16" ? DataType::uint16
                                                 : DataType::uint32;
    part.run = {path, {{1, header.rows, header.columns}, type, header.bytes, true, header.bytes}};
    part.frame_bytes = header.bytes + header.rows * header.columns * bytes_of(type);
  } else {
    reject("{} holds pixels of type '{}'; Merlin's are U08, U16, U32 and R64", path.string(), header.type);
  }
  const Index frames = part.run.layout.shape[0] = file.size() / part.frame_bytes;
  if (frames == 0) reject_cut_off(path, file.size(), part.frame_bytes);
  header_at(file, (frames - 1) * part.frame_bytes);  // Frames of another size would have moved it.
  if (file.size() % part.frame_bytes != 0) {
    warnings.push_back(fmt::format("{} ends within a frame, which is left out", path.string()));
  }
  return part;
}

/// The `.hdr` file has `key:<TAB>value` lines. That of a numbered run has no number.
void read_scan_size(const fs::path& data, FrameStack& stack) {
  fs::path path = fs::path(data).replace_extension(".hdr");
  const std::string stem = data.stem();
  std::error_code absent;
  if (!fs::exists(path, absent))
    path.replace_filename(stem.substr(0, stem.find_last_not_of("0123456789") + 1) + ".hdr");
  if (!fs::exists(path, absent)) return;
  const std::string text = lower_case(plain(contents_of(path, "a Merlin header")));
  const auto count = [&](std::string_view key) {
    const std::size_t colon = text.find(':', text.find(key));
    if (colon == std::string::npos) return Index{0};
    const std::string_view rest = std::string_view(text).substr(colon + 1);
    return Index(std::clamp(number_in(without_blanks(rest.substr(0, rest.find('\n')))).value_or(0), 0.0, 1e9));
  };
  const Index line = count("frames per trigger");
  const Index all = count("frames in acquisition");
  if (count("scanx") > 0 && count("scany") > 0) {
    stack.scan = {count("scanx"), count("scany")};
  } else if (line > 1 && all > line) {
    stack.scan = {line, ceil_div(all, line)};
  }
  stack.scan_origin = path.string();
}

/// A triggered scan exposes one frame a line for far longer, while the beam flies back.
void find_flyback(const Part& part, const FrameInput& input, FrameStack& stack) {
  constexpr Index most_examined = 4200;  // Over two lines of 2048.
  constexpr double least_ratio = 1.5;    // Well above the jitter of triggers.
  const File file = File::open(part.run.file);
  std::vector<double> exposures(std::min(part.run.layout.shape[0], most_examined));
  for (Index at = 0; at < std::ssize(exposures); ++at) exposures[at] = header_at(file, at * part.frame_bytes).exposure;
  std::vector<double> sorted = exposures;
  std::ranges::sort(sorted);
  std::vector<Index> slow;
  for (Index at = input.skip; at < std::ssize(exposures); ++at) {
    if (exposures[at] > least_ratio * sorted[sorted.size() / 2]) slow.push_back(at);
  }
  if (slow.size() < 2) return;
  const Index period = slow.back() - slow[slow.size() - 2];
  while (slow[1] - slow[0] != period) slow.erase(slow.begin());  // Stray frames at the start.
  if (period < 3 || slow.back() - slow.front() != (std::ssize(slow) - 1) * period) return;
  if (input.scan && input.scan->columns != period - 1) return;
  stack.flyback = 1;
  stack.skip = input.skip > 0 ? input.skip : slow.front() + 1 - (slow.front() + 1 >= period ? period : 0);
  if (stack.scan && stack.scan->columns == period - 1) return;
  stack.scan = {period - 1, ceil_div(stack.source->shape()[0] - stack.skip, period)};
  stack.scan_origin = "the long exposures of flyback frames";
}

}  // namespace

bool is_merlin(const fs::path& path) { return File::open(path).head(std::ssize(magic)) == magic; }

FrameStack open_merlin(const Paths& files, const FrameInput& input) {
  FrameStack stack{.format = "Merlin MIB", .files = files, .may_be_ragged = true};
  std::vector<Part> parts;
  for (const fs::path& path : files) parts.push_back(open_part(path, stack.warnings));
  std::ranges::sort(parts, {}, &Part::first_number);
  std::vector<FrameRun> runs;
  Index next = parts.front().first_number;
  for (const Part& part : parts) {
    if (part.first_number != next) {
      reject("{} starts with frame {}, where {} should come next; name the files of one whole run",
             part.run.file.string(), part.first_number, next);
    }
    next += part.run.layout.shape[0];
    runs.push_back(part.run);
  }
  stack.source = frame_series(std::move(runs));
  read_scan_size(parts.front().run.file, stack);
  if (!input.flyback) find_flyback(parts.front(), input, stack);
  return stack;
}

}  // namespace raymill
