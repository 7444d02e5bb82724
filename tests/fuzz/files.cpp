// The parsers of files, each through the call that a job makes.
#include "fuzz/parsers.hpp"
#include "io/frames/frames.hpp"
#include "io/hdf5/block_map.hpp"
#include "io/hdf5/codecs.hpp"
#include "io/pictures/pictures.hpp"
#include "io/read/angles.hpp"
#include "io/read/regions.hpp"
#include "io/read/shifts.hpp"
#include "io/results/results.hpp"
#include "io/svm/models.hpp"
#include "io/words.hpp"
#include "io/write/journal.hpp"
#include "pyhst/open.hpp"
#include "raymill/error.hpp"

namespace raymill::fuzz {
namespace {

constexpr Index views = 4;

/// Reads the first and the last corner, which for a small array is all of it.
void read_values(const std::shared_ptr<const Source>& source) {
  if (!source) return;
  const Shape shape = source->shape();
  expect(std::ranges::min(shape) > 0, "an array is not empty");
  const Box first = intersect(whole(shape), whole({4, 20, 20}));
  Box last;
  for (int axis = 0; axis < 3; ++axis) last[axis] = {shape[axis] - first[axis].size(), shape[axis]};
  std::vector<std::byte> values(count_of(first) * bytes_of(source->type()));
  source->read(first, {values.data(), source->type(), shape_of(first)});
  if (last != first) source->read(last, {values.data(), source->type(), shape_of(last)});
}

void read_values(const Scan& scan) {
  if (!scan.missing.empty()) return;
  for (const auto& source : {scan.projections, scan.flats, scan.darks}) read_values(source);
}

void scan(std::string_view /*input*/) { read_values(open_scan({.input = "file"})); }
void coloured_scan(std::string_view /*input*/) { read_values(open_scan({.input = "file", .channel = 1})); }
void scan_folder(std::string_view /*input*/) { read_values(open_scan({.input = "."})); }
void pyhst_job(std::string_view /*input*/) { read_values(open_job({.scan = {.input = "a.par"}}).scan); }

void angles(std::string_view /*input*/) {
  const auto found = given_angles({.angles = std::filesystem::path("file")}, views);
  expect(std::ssize(found->value) == views, "each view has an angle");
}

void geometry(std::string_view /*input*/) {
  const std::array<float, views * 4> values{};
  const Scan scan =
      open_scan(ScanArrays{.projections = {.data = values.data(), .shape = {views, 2, 2}}}, {.geometry = "file"});
  expect(!scan.cone || std::ssize(scan.cone->views) == views, "each view has a geometry");
}

void regions(std::string_view /*input*/) {
  for (const bool with_labels : {false, true}) expect(!read_regions("file", with_labels).rows.empty(), "a region");
}

void frames_in(const char* file) {
  const FrameInput input{.path = file};
  FrameStack stack = open_frames(input);
  select_scan(stack, input);
  read_values(stack.source);
}

void allow(const std::filesystem::path& /*file*/) {}

void result_in(const char* file) { read_values(open_result({.input = file}, allow).source); }

void picture(std::string_view /*input*/) {
  read_picture("file", [](const Picture& /*empty*/, Index bytes) {
    if (bytes > 1'000'000) throw InputError("over the budget");
  });
}

void model(std::string_view /*input*/) {
  const SvmModel model = read_svm_model("file");
  const Index length = model.features.empty() ? model.length : std::ssize(model.features);
  for (const SvmFunction& function : model.functions) {
    expect(function.alpha.size() == function.vectors.size(), "each vector has a weight");
    for (const Index vector : function.vectors) {
      expect(vector >= 0 && (vector + 1) * length <= std::ssize(model.vectors), "a function's vectors exist");
    }
  }
}

/// The first four bytes choose the decoder, the width of a value, the length of a block and the room.
void chunk(std::string_view input) {
  using namespace hdf5;
  if (input.size() < 4) return;
  const auto setting = [&](int at) -> std::size_t { return static_cast<unsigned char>(input[at]); };
  const std::size_t width = 1U << setting(1) % 4;
  const Stored in = std::as_bytes(std::span(input).subspan(4));
  std::vector<std::byte> room((setting(3) + 1) * width);
  constexpr std::array simple{undo_gzip, undo_zstd, undo_blosc, undo_lz4, undo_fletcher32};
  constexpr std::array packings{Bitshuffle::none, Bitshuffle::lz4, Bitshuffle::zstd};
  const std::size_t kind = setting(0) % (simple.size() + 1 + packings.size());
  const Decoded out = kind < simple.size()    ? simple[kind](in, room)
                      : kind == simple.size() ? undo_shuffle(in, room, width)
                                              : undo_bitshuffle(in, room, {width, setting(2), packings[kind % 3]});
  if (!out) throw InputError("a damaged chunk");
  expect(out->data() == in.data() ? out->size() <= in.size() : out->size() <= room.size(), "a chunk fits its room");
}

/// Two bytes choose a range of the chunk that follows them.
void some_blocks(std::string_view input) {
  using namespace hdf5;
  constexpr Index decoded_bytes = 812;
  constexpr Bitshuffle settings{4, 0, Bitshuffle::lz4};
  if (input.size() < 2) return;
  const Index begin = static_cast<unsigned char>(input[0]) * 3;
  const Range wanted{begin, std::min(begin + 1 + static_cast<unsigned char>(input[1]), decoded_bytes)};
  const File file = File::open("file");
  const std::optional<Excerpt> excerpt = BlockMap(file, {2, file.size()}, decoded_bytes).excerpt(wanted);
  if (!excerpt) throw InputError("a damaged chunk");
  expect(intersect(excerpt->decoded, wanted) == wanted, "an excerpt holds what is wanted");
  alignas(16) std::array<std::byte, 4096> room{};
  Parcel parcel(room);
  std::vector<std::byte> target(wanted.size());
  const Range own{wanted.begin - excerpt->decoded.begin, wanted.end - excerpt->decoded.begin};
  if (pack_bitshuffle(excerpt->stored, own, int(settings.value_bytes), target.data(), parcel)) {
    Index covered = 0;
    for (const PackedBlock& block : parcel.blocks()) covered += block.end <= block.bytes ? block.end - block.first : 0;
    expect(covered == wanted.size(), "a parcel holds what is wanted");
  }
  std::vector<std::byte> part(excerpt->decoded.size());
  std::vector<std::byte> all(decoded_bytes);
  const bool is_decoded = undo_bitshuffle(excerpt->stored, part, settings).has_value();
  if (!undo_bitshuffle(std::as_bytes(std::span(input).first(file.size()).subspan(2)), all, settings)) return;
  expect(is_decoded && std::equal(part.begin(), part.end(), &all[excerpt->decoded.begin]), "a part is as the whole");
}

void check_journal() {
  const History history = read_journal(".");
  expect(fields_in(text_of(history.terms)) == history.terms, "terms survive being written");
  Index end = 0;
  for (const Record& record : history.records) {
    expect(record.slices.begin >= end && record.slices.size() > 0, "records are in order and disjoint");
    end = record.slices.end;
  }
  if (history.slices() == 0) throw InputError("nothing to resume");
}

/// A fuzzer does not guess checksums, so this gives the terms and each line a true one.
void sealed_journal(std::string_view input) {
  const std::string terms = "raymill journal 1\n" + File::open("journal/terms").head(std::ssize(input));
  write_file("journal/terms", terms + checksum(terms));
  std::string lines;
  for (const std::string& line : split(File::open("journal/a").head(std::ssize(input)), "\n")) {
    lines.append(line).append(checksum(checksum(terms) + line)).append("\n");
  }
  write_file("journal/a", lines);
  check_journal();
}

void file_names(std::string_view input) {
  const std::vector<std::string> names = split(input, "\n");
  for (const Series& series : series_among({names.begin(), names.end()})) {
    expect(with_gaps_named(series).size() >= series.files.size(), "no frame is lost");
    expect(in_frame_order(series).size() == series.files.size(), "no frame is lost");
  }
}

}  // namespace

std::vector<Parser> file_parsers() {
  using Input = std::string_view;
  return {
      {"angles", "angles", {"file"}, angles},
      {"regions", "regions", {"file"}, regions},
      {"shifts", "shifts", {"file"}, [](Input) { read_shifts("file"); }},
      {"shifts", "kernel", {"file"}, [](Input) { read_values(read_number_grid("file")); }},
      {"geometry", "geometry", {"file"}, geometry},
      {"settings", "vendor", {"file"}, scan, true},
      {"settings", "esrf", {"a.info", "a0000.edf", "a0001.edf", "refHST0000.edf", "darkend0000.edf"}, scan_folder},
      {"headers", "header", {"file", "p1", "p2"}, scan, true},
      {"headers", "channels", {"file"}, coloured_scan, true},
      {"tiff", "grey", {"file"}, scan, true},
      {"tiff", "colour", {"file"}, coloured_scan, true},
      {"frames", "merlin", {"a.mib", "a.hdr"}, [](Input) { frames_in("a.mib"); }},
      {"frames",
       "empad",
       {"a.xml"},
       [](Input) {
         if (!std::filesystem::exists("scan_x2_y1.raw")) File::create("scan_x2_y1.raw").resize(2 * 130 * 128 * 4);
         frames_in("a.xml");
       }},
      {"frames", "npy", {"a.npy"}, [](Input) { frames_in("a.npy"); }, true},
      {"pictures", "picture", {"file"}, picture},
      {"chunks", "chunk", {}, chunk},
      {"chunks", "blocks", {"file"}, some_blocks},
      {"models", "model", {"file"}, model},
      {"pyhst", "par", {"a.par", "p0000.edf", "p0001.edf", "f0000.edf", "list.txt"}, pyhst_job, true},
      {"journal", "torn", {"journal/terms", "journal/a", "journal/b"}, [](Input) { check_journal(); }},
      {"journal", "sealed", {"journal/terms", "journal/a"}, sealed_journal},
      {"results", "zarr", {"a.zarr/0/.zarray", "a.zarr/.zattrs", "a.zarr/0/0/0/0"}, [](Input) { result_in("a.zarr"); }},
      {"results", "vol", {"a.vol.info", "a.vol"}, [](Input) { result_in("a.vol"); }},
      {"results", "csv", {"a.csv"}, [](Input) { result_in("a.csv"); }},
      {"results", "edf", {"a.edf"}, [](Input) { read_metadata("a.edf", "", allow); }},
      {"results", "mha", {"a.mha"}, [](Input) { result_in("a.mha"); }, true},
      {"names", "names", {}, file_names},
  };
}

}  // namespace raymill::fuzz
