#include "io/read/esrf.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "io/raw_array.hpp"
#include "io/read/angles.hpp"
#include "io/read/formats.hpp"
#include "io/read/settings.hpp"
#include "io/read/views.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

/// Frames that were summed, divided by their count.
class MeanOfSum final : public Source {
 public:
  MeanOfSum(const Source& sum, Index count) : shape_(sum.shape()), values_(numbers_of(sum)) {
    for (double& value : values_) value /= static_cast<double>(count);
  }

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] DataType type() const override { return DataType::float64; }
  void read(const Box& box, const Array& into) const override {
    copy_array(crop(ConstArray{values_.data(), type(), shape_}, box), into);
  }

 private:
  Shape shape_;
  std::vector<double> values_;
};

const Series* series_called(const std::vector<Series>& all, std::string_view word, bool is_numbered) {
  const auto found = std::ranges::find_if(all, [&](const Series& series) {
    return series.extension == ".edf" && series.words.size() == 1 && series.words[0] == word &&
           series.files[0].numbers.empty() != is_numbered;
  });
  return found == all.end() ? nullptr : &*found;
}

/// `NAME.info` for frames called `NAME0000.edf`; no entries if there is none.
Settings info_of(const Listing& listing, const Series& projections) {
  const std::string frame = lower_case(projections.files.front().path.stem());
  const auto file = std::ranges::find_if(listing.files, [&](const fs::path& path) {
    return extension_of(path) == ".info" && frame.starts_with(lower_case(path.stem()));
  });
  return file == listing.files.end() ? Settings("") : Settings::read(*file);
}

/// Reduced flats are `refHSTnnnn`, and raw ones `refKKKK_nnnn`, where nnnn is the projection that they go with.
FoundField flats_of(const std::vector<Series>& others, const ScanOptions& options) {
  const Series* flats = series_called(others, "refhst", true);
  if (flats == nullptr) flats = series_called(others, "ref", true);
  if (flats == nullptr) return {};
  std::map<Index, Paths> by_view;
  for (const NumberedFile& file : flats->files) by_view[file.numbers.back()].push_back(file.path);
  std::vector<FlatFiles> series;
  series.reserve(by_view.size());
  for (const auto& [view, files] : by_view) series.push_back({files, static_cast<double>(view)});
  return open_flat_series(series, options);
}

FoundField darks_of(const std::vector<Series>& others, const Settings& info, const ScanOptions& options) {
  for (const auto& [word, is_numbered] : {std::pair("dark", false), {"darkhst", true}, {"dark", true}}) {
    if (const Series* darks = series_called(others, word, is_numbered)) {
      return {open_field_files(darks->paths(), Field::darks, options)};
    }
  }
  const Series* sums = series_called(others, "darkend", true);
  if (sums == nullptr) return {};
  StoredArray darks = open_field_files(sums->paths(), Field::darks, options);
  if (!info.has("DARK_N")) {
    reject("{} is a sum of frames, and no .info file gives DARK_N; give --darks or --dark-level", darks.origin);
  }
  darks.source = std::make_shared<MeanOfSum>(*darks.source, info.count("DARK_N"));
  darks.layout += fmt::format(", divided by DARK_N = {}", info.count("DARK_N"));
  return {darks};
}

std::optional<Found<double>> positive(const std::optional<Found<double>>& found) {
  return found && found->value > 0 ? found : std::nullopt;
}

}  // namespace

bool is_esrf_scan(const Listing& listing, const std::vector<Series>& others) {
  if (series_called(others, "refhst", true) != nullptr || series_called(others, "darkend", true) != nullptr)
    return true;
  return series_called(others, "ref", true) != nullptr &&
         std::ranges::count(listing.files, std::string(".info"), extension_of) > 0;
}

FoundScan read_esrf_scan(const Listing& listing, const Series& projections, const std::vector<Series>& others,
                         const ScanOptions& options) {
  const Settings info = info_of(listing, projections);
  Paths files = with_gaps_named(projections);
  if (info.has("TOMO_N") && files.size() > 1) {
    // The frames after these return to earlier angles, to show whether the sample moved.
    const Index views = info.count("TOMO_N");
    if (std::ssize(files) < views || projections.files.front().numbers.back() % 10000 != 0) {
      reject("{} is {}, but the frames run only from {} to {}", info.origin("TOMO_N"), views, files.front().string(),
             files.back().filename().string());
    }
    files.resize(views);
  }
  FoundScan scan = read_views(files, options);
  scan.format = {"ESRF EDF scan", files.front().parent_path().string()};
  scan.files = {info.name()};
  scan.values = {Values::counts, "as ESRF's scans store them"};
  scan.ignores_fields = !may_be_counts(options);
  if (wants(options, Field::flats)) scan.flats = flats_of(others, options);
  if (wants(options, Field::darks)) scan.darks = darks_of(others, info, options);
  if (wants_angles(options) && info.has("ScanRange")) {
    const Index views = scan.projections.source->shape()[0];
    scan.angles = to_degrees({spread({0, info.number("ScanRange")}, false, views), AngleUnit::degrees},
                             info.origin("ScanRange"), views);
  }
  if (!options.pixel_size) scan.pixel_size = positive(info.found("PixelSize", 1e-3));
  if (!options.distance) scan.distance = positive(info.found("Distance"));
  if (!options.energy) scan.energy = positive(info.found("Energy"));
  return scan;
}

}  // namespace raymill
