#include "io/hdf5/virtual_set.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/frame_series.hpp"
#include "io/hdf5/reader.hpp"
#include "io/hdf5/stored_values.hpp"
#include "io/promises.hpp"

namespace raymill::hdf5 {
namespace {

namespace fs = std::filesystem;

/// Each holds two descriptors. Any others are opened for each read.
constexpr std::size_t most_open = 64;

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

/// HDF5 writes `%` as `%%`, and `%b` for the number of a block.
std::string filled_in(std::string_view pattern, Index block) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escape = pattern[at] == '%' && at + 1 < pattern.size();
    if (is_escape) ++at;
    name += is_escape && pattern[at] == 'b' ? std::to_string(block) : std::string(1, pattern[at]);
  }
  return name;
}

/// In the order in which HDF5 looks.
std::optional<fs::path> source_file(const fs::path& holder, const fs::path& stated) {
  if (stated == ".") return holder;
  std::error_code unreachable;
  const fs::path name = stated.is_absolute() ? stated.filename() : stated;
  for (const fs::path& file : {holder.parent_path() / stated, holder.parent_path() / name, name,
                               fs::canonical(holder, unreachable).parent_path() / name}) {
    if (fs::exists(file, unreachable)) return file;
  }
  return std::nullopt;
}

/// One, or those of a pattern of names, which HDF5 ends at the first that is absent.
std::vector<Place> places_of(const DataSet& set, std::size_t index) {
  const auto text = [&](auto get) {
    return name_from([&](char* name, std::size_t size) { return get(*set.properties, index, name, size); }, set.name);
  };
  const std::string files = text(H5Pget_virtual_filename);
  const std::string names = text(H5Pget_virtual_dsetname);
  const bool is_pattern = filled_in(files, 0) != filled_in(files, 1) || filled_in(names, 0) != filled_in(names, 1);
  std::vector<Place> places;
  for (Index block = 0; block == 0 || is_pattern; ++block) {
    const std::optional<fs::path> file = source_file(set.file.path(), filled_in(files, block));
    if (is_pattern && (!file || !Reader(*file).has(filled_in(names, block)))) break;
    if (!file) reject("{} takes values from {}, which is missing", set.name, filled_in(files, block));
    places.push_back({*file, filled_in(names, block), set.depth + 1});
  }
  return places;
}

/// Refuses a loop, and values that no mapping covers.
std::size_t count_mappings(const DataSet& set) {
  if (set.depth >= limits::hdf5_depth) {
    reject("{} lies behind {} virtual data sets; do they form a loop?", set.name, limits::hdf5_depth);
  }
  std::size_t count = 0;
  was_read(H5Pget_virtual_count(*set.properties, &count), set.name);
  const Index values = H5Sget_simple_extent_npoints(*Id(H5Dget_space(*set.id)));
  Index mapped = 0;
  for (std::size_t index = 0; index < count && mapped < values; ++index) {
    const Id space(was_read(H5Pget_virtual_vspace(*set.properties, index), set.name));
    const Index selected = H5Sget_select_npoints(*space);  // Negative if it has no end.
    mapped += selected < 0 ? values : std::min(selected, values);
  }
  if (mapped < values) {
    reject("{} has a source for only {} of its {} values; was the acquisition interrupted?", set.name, mapped, values);
  }
  return count;
}

/// Whether a source holds all that a mapping takes from it.
bool holds_selection(const DataSet& set, std::size_t index, const DataSet& source) {
  const Index wanted = H5Sget_select_npoints(*Id(H5Pget_virtual_vspace(*set.properties, index)));
  if (wanted < 0) return true;
  const Id selection(was_read(H5Pget_virtual_srcspace(*set.properties, index), set.name));
  const Id space(was_read(H5Dget_space(*source.id), source.name));
  if (H5Sget_select_type(*selection) == H5S_SEL_ALL) return H5Sget_simple_extent_npoints(*space) == wanted;
  return H5Sget_simple_extent_ndims(*selection) == H5Sget_simple_extent_ndims(*space) &&
         H5Sextent_copy(*selection, *space) >= 0 && H5Sselect_valid(*selection) > 0;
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
  const auto shifted = [stored](Box box) {
    for (int axis = 0; axis < 3; ++axis)
      box[axis] = {stored[axis].begin + box[axis].begin, stored[axis].begin + box[axis].end};
    return box;
  };
  return {place.file,
          {shape_of(stored), opened.type},
          shape_of(intersect(whole(opened.unit), whole(shape_of(stored)))),
          [place, source = opened.source, shifted](const Box& box, const Array& into) {
            (source ? source : place.open().source)->read(shifted(box), into);
          },
          [source = opened.source, shifted](const Box& box, const Array& into, Parcel& parcel) {
            return source && pack_from(*source, shifted(box), into, parcel);
          }};
}

/// The files behind a virtual data set. Mappings may share sources, so a few levels of them could promise any amount.
class Backing {
 public:
  /// `files` gains an entry each time that one is reached.
  Backing(const DataSet& set, std::vector<fs::path>& files)
      : set_(set), files_(files), distinct_{set.file.path()}, bytes_(set.file_bytes) {}

  void add(std::span<const fs::path> reached) {
    constexpr Index least_bytes = 16;  // Far less than a mapping takes.
    for (const fs::path& file : reached) {
      files_.push_back(file);
      if (distinct_.insert(file).second) bytes_ += File::open(file).size();
    }
    if (std::ssize(files_) > bytes_ / least_bytes) reject("{} leads to the same data sets again and again", set_.name);
  }

  void require_enough() const {
    const Index values = H5Sget_simple_extent_npoints(*Id(H5Dget_space(*set_.id)));
    require_credible(std::min(values, Index{1} << 59) * bytes_of(set_.values.type), bytes_, set_.name);
  }

 private:
  const DataSet& set_;
  std::vector<fs::path>& files_;
  std::set<fs::path> distinct_;
  Index bytes_;
};

class Sources {
 public:
  explicit Sources(Backing& backing) : backing_(backing) {}

  [[nodiscard]] std::size_t count() const { return opened_.size(); }

  const Opened& at(const Place& place) {
    if (const auto known = opened_.find(place); known != opened_.end()) return known->second;
    const StoredArray array = place.open();
    backing_.add(array.files);
    const Source& source = *array.source;
    return opened_[place] = {count() < most_open ? array.source : nullptr, source.shape(), source.unit(),
                             source.type()};
  }

 private:
  Backing& backing_;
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
  const std::size_t count = count_mappings(set);
  const Shape shape = set.values.shape;
  Backing backing(set, files);
  Sources sources(backing);
  std::map<Index, FrameRun> runs;
  for (std::size_t index = 0; index < count; ++index) {
    const Selected target = selected_in(Id(was_read(H5Pget_virtual_vspace(*set.properties, index), set.name)), shape);
    const std::vector<Place> places = places_of(set, index);
    for (const Place& place : places) sources.at(place);
    if (target.count < 0 || places.empty()) continue;
    const Place& place = places.front();
    const Opened& opened = sources.at(place);
    const Selected stored =
        selected_in(Id(was_read(H5Pget_virtual_srcspace(*set.properties, index), set.name)), opened.shape);
    if (stored.count >= 0 &&
        (stored.count != target.count || intersect(stored.bounds, whole(opened.shape)) != stored.bounds)) {
      reject("{} takes values that {}:{} does not have: it is {}", set.name, place.file.string(), place.data_set,
             shape_text(opened.shape));
    }
    if (target.is_box() && stored.is_box() && opened.type == set.values.type &&
        shape_of(stored.bounds) == Shape{target.bounds[0].size(), shape[1], shape[2]}) {
      runs.emplace(target.bounds[0].begin, run_from(place, opened, stored.bounds));
    }
  }
  backing.require_enough();
  std::shared_ptr<const Source> direct = runs.size() == count ? joined(std::move(runs), set) : nullptr;
  if (!direct && sources.count() > most_for_library) {
    reject("{} has {} sources that are not runs of whole frames; the limit is {}", set.name, sources.count(),
           most_for_library);
  }
  return direct;
}

// NOLINTNEXTLINE(misc-no-recursion): `count_mappings` limits the depth.
std::vector<fs::path> require_sources(DataSet& set) {
  std::vector<fs::path> files;
  Backing backing(set, files);
  std::map<Place, DataSet> sources;
  for (std::size_t index = 0, count = count_mappings(set); index < count; ++index) {
    for (const Place& place : places_of(set, index)) {
      const std::string name = fmt::format("{}:{}", place.file.string(), place.data_set);
      if (!sources.contains(place)) {
        if (sources.size() >= most_open) sources.clear();
        const Id file(was_read(H5Fopen(place.file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), name));
        DataSet source =
            describe_values(Id(was_read(H5Dopen2(*file, place.data_set.c_str(), H5P_DEFAULT), name)), name);
        source.depth = place.depth;
        require_stored_values(source);
        if (H5Pget_layout(*source.properties) == H5D_VIRTUAL) backing.add(require_sources(source));
        backing.add({&source.file.path(), 1});
        for (const auto& [other, bytes] : source.other_files) backing.add({&other, 1});
        set.other_files.merge(source.other_files);
        set.other_files[source.file.path()] = source.file_bytes;
        sources.emplace(place, std::move(source));
      }
      if (!holds_selection(set, index, sources.at(place)))
        reject("{} takes values that {} does not have", set.name, name);
    }
  }
  backing.require_enough();
  return files;
}

}  // namespace raymill::hdf5
