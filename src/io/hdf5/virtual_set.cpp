#include "io/hdf5/virtual_set.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/frame_series.hpp"
#include "io/hdf5/reader.hpp"

namespace raymill::hdf5 {
namespace {

namespace fs = std::filesystem;

/// Each holds two descriptors. Any others are opened for each read.
constexpr std::size_t most_open = 64;
constexpr int deepest = 8;

struct Place {
  fs::path file;
  std::string data_set;
  int depth = 0;

  [[nodiscard]] StoredArray open() const { return Reader(file).array(data_set, depth); }
  auto operator<=>(const Place&) const = default;
};

/// What is known of a source data set. `source` is null if it is not kept open.
struct Opened {
  std::shared_ptr<const Source> source;
  Shape shape{};
  Shape unit{};
  DataType type = DataType::float32;
};

/// HDF5 writes `%` as `%%`. Nothing if the name is a pattern.
std::optional<std::string> unescaped(std::string name) {
  for (std::size_t at = 0; (at = name.find('%', at)) != std::string::npos; name.erase(at++, 1)) {
    if (name[at + 1] != '%') return std::nullopt;
  }
  return name;
}

/// Nothing for a pattern of names, which HDF5 ends at the first file that is absent.
std::optional<Place> place_of(const DataSet& set, std::size_t index) {
  const auto text = [&](auto get) {
    return unescaped(
        name_from([&](char* name, std::size_t size) { return get(*set.properties, index, name, size); }, set.name));
  };
  const std::optional<fs::path> stated = text(H5Pget_virtual_filename);
  const std::optional<std::string> data_set = text(H5Pget_virtual_dsetname);
  if (!stated || !data_set) return std::nullopt;
  if (*stated == ".") return Place{set.file.path(), *data_set, set.depth + 1};
  const fs::path folder = set.file.path().parent_path();
  for (const fs::path& file : {folder / *stated, stated->is_absolute() ? folder / stated->filename() : *stated}) {
    std::error_code unreachable;
    if (fs::exists(file, unreachable)) return Place{file, *data_set, set.depth + 1};
  }
  reject("{} takes values from {}, which is missing", set.name, stated->string());
}

struct Selected {
  Box bounds{};
  Index count = -1;  ///< Negative where the selection has no end.

  [[nodiscard]] bool is_box() const { return count == count_of(bounds); }
};

Selected selected_in(const Id& space, const Shape& shape) {
  if (H5Sget_select_type(*space) == H5S_SEL_ALL) return {whole(shape), count_of(shape)};
  const int rank = H5Sget_simple_extent_ndims(*space);
  Sizes first{};
  Sizes last{};
  if (rank < 1 || rank > 3 || H5Sget_select_bounds(*space, &first.at(3 - rank), &last.at(3 - rank)) < 0 ||
      std::ranges::max(last) >> 60U != 0) {
    return {};
  }
  Selected selected{.count = H5Sget_select_npoints(*space)};
  for (int axis = 0; axis < 3; ++axis) {
    selected.bounds[axis] = {static_cast<Index>(first.at(axis)), static_cast<Index>(last.at(axis)) + 1};
  }
  return selected;
}

FrameRun run_from(const Place& place, const Opened& opened, const Box& stored) {
  return {place.file,
          {shape_of(stored), opened.type},
          shape_of(intersect(whole(opened.unit), whole(shape_of(stored)))),
          [place, source = opened.source, stored](const Box& box, const Array& into) {
            Box shifted;
            for (int axis = 0; axis < 3; ++axis) {
              shifted[axis] = {stored[axis].begin + box[axis].begin, stored[axis].begin + box[axis].end};
            }
            (source ? source : place.open().source)->read(shifted, into);
          }};
}

class Sources {
 public:
  explicit Sources(std::vector<fs::path>& files) : files_(files) {}

  [[nodiscard]] std::size_t count() const { return opened_.size(); }

  const Opened& at(const Place& place) {
    if (const auto known = opened_.find(place); known != opened_.end()) return known->second;
    const StoredArray array = place.open();
    files_.insert(files_.end(), array.files.begin(), array.files.end());
    const Source& source = *array.source;
    return opened_[place] = {count() < most_open ? array.source : nullptr, source.shape(), source.unit(),
                             source.type()};
  }

 private:
  std::vector<fs::path>& files_;
  std::map<Place, Opened> opened_;
};

/// Null unless the runs, by their first frames, tile the data set.
std::shared_ptr<const Source> joined(std::map<Index, FrameRun> by_start, const DataSet& set) {
  std::vector<FrameRun> runs;
  Index frames = 0;
  for (auto& [start, run] : by_start) {
    if (start != frames) return nullptr;
    frames += run.layout.shape[0];
    runs.push_back(std::move(run));
  }
  return frames == set.values.shape[0] ? frame_series(std::move(runs)) : nullptr;
}

}  // namespace

std::shared_ptr<const Source> open_virtual(const DataSet& set, std::vector<fs::path>& files) {
  constexpr std::size_t most_for_library = 500;  // It keeps every source open.
  if (set.depth >= deepest) reject("{} lies behind {} virtual data sets; do they form a loop?", set.name, deepest);
  std::size_t count = 0;
  was_read(H5Pget_virtual_count(*set.properties, &count), set.name);
  const Shape shape = set.values.shape;
  Sources sources(files);
  std::map<Index, FrameRun> runs;
  std::optional<Index> mapped = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const Selected target = selected_in(Id(was_read(H5Pget_virtual_vspace(*set.properties, index), set.name)), shape);
    mapped = mapped && target.count >= 0 ? std::optional(*mapped + target.count) : std::nullopt;
    const std::optional<Place> place = place_of(set, index);
    if (!place) continue;
    const Opened& opened = sources.at(*place);
    if (target.count < 0) continue;
    const Selected stored =
        selected_in(Id(was_read(H5Pget_virtual_srcspace(*set.properties, index), set.name)), opened.shape);
    if (stored.count >= 0 &&
        (stored.count != target.count || intersect(stored.bounds, whole(opened.shape)) != stored.bounds)) {
      reject("{} takes values that {}:{} does not have: it is {}", set.name, place->file.string(), place->data_set,
             shape_text(opened.shape));
    }
    if (target.is_box() && stored.is_box() && opened.type == set.values.type &&
        shape_of(stored.bounds) == Shape{target.bounds[0].size(), shape[1], shape[2]}) {
      runs.emplace(target.bounds[0].begin, run_from(*place, opened, stored.bounds));
    }
  }
  if (mapped && *mapped < count_of(shape)) {
    reject("{} has a source for only {} of its {} values; was the acquisition interrupted?", set.name, *mapped,
           count_of(shape));
  }
  std::shared_ptr<const Source> direct = runs.size() == count ? joined(std::move(runs), set) : nullptr;
  if (!direct && sources.count() > most_for_library) {
    reject("{} has {} sources that are not runs of whole frames; the limit is {}", set.name, sources.count(),
           most_for_library);
  }
  return direct;
}

}  // namespace raymill::hdf5
