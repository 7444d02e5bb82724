// TIFF. libtiff reads the tags and decodes; plain pixels are read without it.
#include <array>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/view.hpp"
#include "io/promises.hpp"
#include "io/read/images/images.hpp"
#include "io/read/images/tiff_file.hpp"
#include "io/read/settings.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

/// One plane of a page, as a grid of strips or tiles. Widths count the values of all interleaved channels.
struct Blocks {
  Shape shape{};
  Shape block{};
  Index plane = 0;

  [[nodiscard]] Index across() const { return ceil_div(shape[2], block[2]); }
  [[nodiscard]] Index count() const { return across() * ceil_div(shape[1], block[1]); }
  [[nodiscard]] Index number_at(Index row, Index column) const {
    return plane * count() + row / block[1] * across() + column / block[2];
  }
};

DataType type_of(const Tiff& tiff) {
  const auto bits = tiff.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const auto format = tiff.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  constexpr std::array kinds{"", "uint", "int", "float", "uint", "complex int", "complex"};
  const std::string name = fmt::format("{}{}", format < kinds.size() ? kinds.at(format) : "", bits);
  for (int index = 0; index <= static_cast<int>(DataType::float64); ++index) {
    if (name_of(static_cast<DataType>(index)) == name) return static_cast<DataType>(index);
  }
  reject("{} holds {} values; raymill reads integers and floats of 8, 16, 32 or 64 bits", tiff.path().string(), name);
}

Blocks blocks_of(const Tiff& tiff, Index plane, Index interleaved) {
  const Shape shape{1, tiff.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                    tiff.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH) * interleaved};
  if (TIFFIsTiled(*tiff) == 0) {
    return {shape, {1, std::min<Index>(tiff.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), shape[1]), shape[2]}, plane};
  }
  return {shape,
          {1, tiff.tag<std::uint32_t>(TIFFTAG_TILELENGTH), tiff.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) * interleaved},
          plane};
}

/// Refuses blocks that are not all in the file. Returns whether each starts `block_bytes` after the one before.
bool lie_end_to_end(const Tiff& tiff, const Blocks& blocks, Index block_bytes, Index file_bytes) {
  const Index first = blocks.number_at(0, 0);
  const std::uint64_t start = TIFFGetStrileOffset(*tiff, first);
  bool are_adjacent = true;
  for (Index block = 0; block < blocks.count(); ++block) {
    const std::uint64_t offset = TIFFGetStrileOffset(*tiff, first + block);
    const std::uint64_t bytes = TIFFGetStrileByteCount(*tiff, first + block);
    if (offset == 0 || bytes == 0 || (offset | bytes) >> 60U != 0) {
      reject("{} is damaged or unfinished: strip or tile {} was never written", tiff.path().string(), block);
    }
    const auto end = static_cast<Index>(offset + bytes);
    if (end > file_bytes) reject_cut_off(tiff.path(), file_bytes, end);
    are_adjacent &= offset == start + block * block_bytes;
  }
  return are_adjacent;
}

void decode(const std::filesystem::path& path, Index page, const Blocks& blocks, const Box& box, const Array& into) {
  const File file = File::open(path);
  const Tiff tiff(file, "rmchO");  // No mapping, no chopped strips, no first page, and block offsets on demand.
  tiff.require(TIFFSetSubDirectory(*tiff, page) != 0);
  if (tiff.tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
    TIFFSetField(*tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  }
  const auto read_block = TIFFIsTiled(*tiff) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  const Index row_bytes = blocks.block[2] * bytes_of(into.type);
  const auto values = std::make_unique_for_overwrite<std::byte[]>(blocks.block[1] * row_bytes);
  for (const Box& part : tiles_of(box, blocks.block)) {
    const Index top = part[1].begin / blocks.block[1] * blocks.block[1];
    const Index left = part[2].begin / blocks.block[2] * blocks.block[2];
    tiff.require(read_block(*tiff, blocks.number_at(top, left), values.get(), blocks.block[1] * row_bytes) >=
                 (part[1].end - top) * row_bytes);
    const ConstArray block{values.get(), into.type, blocks.block};
    copy_array(crop(block, relative_to(part, {Range{0}, Range{top}, Range{left}})), crop(into, relative_to(part, box)));
  }
}

std::string compression_of(const Tiff& tiff) {
  const auto number = tiff.tag<std::uint16_t>(TIFFTAG_COMPRESSION);
  const TIFFCodec* codec = TIFFFindCODEC(number);
  std::string name = codec == nullptr ? fmt::format("method {}", number) : codec->name;
  if (TIFFIsCODECConfigured(number) == 0) {
    reject("{} is compressed with {}, which this libtiff cannot decode", tiff.path().string(), name);
  }
  if (tiff.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR && number != COMPRESSION_JPEG) {
    reject("{} holds YCbCr colours; save it as grey values", tiff.path().string());
  }
  return number == COMPRESSION_NONE ? "uncompressed" : name;
}

/// Pages may share their strips, so a short file could promise any amount.
struct Account {
  Index file_bytes = 0;
  Index blocks = 0;
  Index bytes = 0;  ///< Of the blocks that need decoding.

  void add_coded(const Blocks& plane, Index block_bytes, std::string_view name) {
    if (block_bytes > limits::block_bytes) {
      reject("{} has strips or tiles of {}; the limit is {}", name, bytes_text(block_bytes),
             bytes_text(limits::block_bytes));
    }
    bytes += plane.count() * block_bytes;
    require_credible(bytes, file_bytes, name);
  }
};

void add_plane(const Tiff& tiff, const Blocks& blocks, Account& account, ImageFile& image) {
  const Index file_bytes = account.file_bytes;
  FrameRun& run = image.runs.emplace_back(FrameRun{tiff.path(), {blocks.shape, type_of(tiff)}});
  checked_bytes(blocks.shape, run.layout.type, run.file.native());
  const Index block_bytes = checked_bytes(blocks.block, run.layout.type, run.file.native());
  const bool is_tiled = TIFFIsTiled(*tiff) != 0;
  account.blocks += blocks.count();
  if (account.blocks > file_bytes) {
    reject("{} is damaged or cut off: {} bytes cannot hold {} strips or tiles", run.file.string(), file_bytes,
           account.blocks);
  }
  run.layout.big_endian = TIFFIsBigEndian(*tiff) != 0;
  image.layout = compression_of(tiff);
  if (lie_end_to_end(tiff, blocks, block_bytes, file_bytes) && image.layout == "uncompressed" && !is_tiled &&
      tiff.tag<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB) {
    run.layout.offset = static_cast<Index>(TIFFGetStrileOffset(*tiff, blocks.number_at(0, 0)));
    return require_room(run, file_bytes);
  }
  account.add_coded(blocks, block_bytes, run.file.native());
  run.unit = shape_of(intersect(whole(blocks.block), whole(blocks.shape)));
  image.layout += is_tiled ? " tiles" : " strips";
  run.decode = [path = run.file, page = static_cast<Index>(TIFFCurrentDirOffset(*tiff)), blocks](
                   const Box& box, const Array& into) { decode(path, page, blocks, box, into); };
}

void add_page(const Tiff& tiff, bool planes_are_frames, Index channel, Account& account, ImageFile& image) {
  const Index samples = tiff.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const bool has_planes = samples > 1 && tiff.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  if (has_planes && planes_are_frames) {
    for (Index plane = 0; plane < samples; ++plane) add_plane(tiff, blocks_of(tiff, plane, 1), account, image);
    return;
  }
  image.channels = samples;
  image.is_interleaved = !has_planes;
  const Index plane = std::clamp<Index>(channel, 0, samples - 1);
  add_plane(tiff, has_planes ? blocks_of(tiff, plane, 1) : blocks_of(tiff, 0, samples), account, image);
}

/// Past 4 GB, ImageJ describes only the first page, and the others' pixels follow its own.
void extend_imagej_stack(const std::string& description, Index file_bytes, ImageFile& image) {
  FrameRun& run = image.runs.front();
  Settings entries(run.file.string());
  for (const std::string& line : split(description, "\n")) entries.add(line);
  const Index frames = entries.has("images") ? entries.count("images") : 1;
  if (frames <= std::ssize(image.runs)) return;
  if (run.decode || image.runs.size() > 1) {
    reject("{} is unfinished: it has {} of its {} images", run.file.string(), image.runs.size(), frames);
  }
  run.layout.shape[0] = frames;
  require_room(run, file_bytes);
}

/// The grid that ITK gives a TIFF.
Grid grid_by_resolution(const Tiff& tiff) {
  std::uint16_t unit = RESUNIT_NONE;
  TIFFGetField(*tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
  const double across = tiff.tag<float>(TIFFTAG_XRESOLUTION);
  const double down = tiff.tag<float>(TIFFTAG_YRESOLUTION);
  const bool is_known = across > 0 && down > 0 && (unit == RESUNIT_INCH || unit == RESUNIT_CENTIMETER);
  const auto pitch = [&](double pixels) { return is_known ? (unit == RESUNIT_INCH ? 25.4 : 10) / pixels : 1; };
  return {.steps = {Vector3{pitch(across), 0, 0}, Vector3{0, pitch(down), 0}, Vector3{0, 0, 1}}};
}

}  // namespace

ImageFile read_tiff(const File& file, const ScanOptions& options) {
  const Tiff tiff(file, "rmc");
  const Index file_bytes = tiff.file_bytes();
  const char* const stated = tiff.tag<char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string description = stated == nullptr ? "" : stated;
  // tifffile saves a stack of three or four frames as the colour planes of one page.
  const bool planes_are_frames = description.starts_with("{\"shape\"") && !options.channel;
  ImageFile image;
  Account account{file_bytes};
  if (options.image.as_rtk) image.grid = grid_by_resolution(tiff);
  while (true) {
    const bool is_preview = (tiff.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
    const bool is_last = TIFFLastDirectory(*tiff) != 0;
    if (!is_preview || (is_last && image.runs.empty())) {
      add_page(tiff, planes_are_frames, options.channel.value_or(0), account, image);
    }
    if (is_last) break;
    if (TIFFReadDirectory(*tiff) != 0) continue;
    // ImageJ's link to the second page of a huge stack has overflowed.
    tiff.require(description.starts_with("ImageJ=") && image.runs.size() == 1);
    break;
  }
  if (description.starts_with("ImageJ=")) extend_imagej_stack(description, file_bytes, image);
  if (description.starts_with("{\"shape\"") && contains(description, "\"truncated\": true")) {
    reject("{} describes only its first page; save it with tifffile's truncate=False", file.path().string());
  }
  return image;
}

}  // namespace raymill
