#include "io/read/formats.hpp"

#include "core/fail.hpp"
#include "io/hdf5/reader.hpp"
#include "io/npy.hpp"
#include "io/read/orient.hpp"

namespace raymill {
namespace {

enum class Format : std::uint8_t { npy, hdf5 };

Format format_of(const std::filesystem::path& path) {
  constexpr std::string_view known = "raymill reads DXchange HDF5 and .npy files";
  std::error_code unreachable;
  if (std::filesystem::is_directory(path, unreachable)) reject("{} is a folder; {}", path.string(), known);
  const std::string start = File::open(path).head(std::ssize(npy_magic));
  if (start.empty()) reject("{} is empty", path.string());
  if (start == npy_magic) return Format::npy;
  if (hdf5::is_hdf5(path)) return Format::hdf5;
  reject("{} is in an unknown format; {}", path.string(), known);
}

}  // namespace

FoundScan read_scan(const ScanOptions& options) {
  if (options.input.empty()) reject("no input was named");
  if (format_of(options.input) == Format::hdf5) return read_dxchange(options);
  return {.format = {"NumPy .npy", options.input.string()},
          .projections = as_projections(open_npy(File::open(options.input)), options.order)};
}

StoredArray read_field(const std::filesystem::path& path, Field field) {
  return format_of(path) == Format::hdf5 ? read_dxchange_field(path, field) : open_npy(File::open(path));
}

}  // namespace raymill
