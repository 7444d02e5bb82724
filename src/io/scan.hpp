// Opens whatever the user names as a CT scan.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/cone_view.hpp"
#include "core/source.hpp"
#include "raymill/recon.hpp"
#include "raymill/scan.hpp"

namespace raymill {

/// Flats that were taken together, at some moment of the scan.
struct FlatSeries {
  Range frames;     ///< Of `Scan::flats`.
  double view = 0;  ///< That moment, as a view number: -0.5 is just before the first view.
};

/// The input's own facts with the user's options applied. Shapes and the angle count agree with each other.
struct Scan {
  std::shared_ptr<const Source> projections;  ///< Always (view, row, column), whatever the file's order.
  std::shared_ptr<const Source> flats;        ///< (frame, row, column), or null.
  std::vector<FlatSeries> flat_series;        ///< In order. Empty where all the flats are one series.
  std::shared_ptr<const Source> darks;
  std::optional<double> flat_level;  ///< Stands for every pixel where there are no flats.
  std::optional<double> dark_level;
  std::vector<double> angles;  ///< Degrees: finite and one a view, or empty if unknown.
  std::optional<Values> values;
  std::optional<double> pixel_size;  ///< Millimetres.
  std::optional<ConeGeometry> cone;  ///< One view a projection. With it, `angles` and `pixel_size` are not used.
  std::optional<double> energy;      ///< keV.
  std::optional<double> distance;    ///< Millimetres from the sample to the detector.
  std::vector<ViewOffset> shifts;    ///< One a view, or empty.
  std::vector<Index> view_numbers;   ///< Each view's number in the input, before any were left out.

  std::vector<std::filesystem::path> files;  ///< All that it reads, so that no output replaces one.
  std::vector<Fact> facts;
  std::vector<std::string> warnings;
  std::vector<std::string> missing;  ///< What opening it showed to be missing; see `missing_from`.
};

/// Projections, with the place of their pixels in the detector coordinates of an RTK geometry.
struct ImageStack {
  std::shared_ptr<const Source> source;  ///< (view, row, column).
  Grid grid;                             ///< Here i counts columns, j rows and k views.
};

/// Lets a program crop, filter or bin the projections: it replaces the source with an adaptor, and moves the grid's
/// origin and steps to match. It is called after `options.image` is applied, and before the views are computed and
/// selected. What the values are, and their default flat level, follow from the stored type, not the adaptor's.
using WrapProjections = std::function<void(ImageStack&)>;

Scan open_scan(const ScanOptions& options, const WrapProjections& wrap = {});

/// `options.input` is not used. Sources on a GPU can only be used through `resident`.
Scan open_scan(const ScanArrays& arrays, const ScanOptions& options);

/// Each that is null is what the options name.
struct ScanSources {
  std::shared_ptr<const Source> projections;
  std::shared_ptr<const Source> flats;
  std::shared_ptr<const Source> darks;
};

Scan open_scan(const ScanSources& sources, const ScanOptions& options);

/// The grid in a MetaImage's header.
Grid read_grid(const std::filesystem::path& path);

/// What a reconstruction still needs, each as a sentence that names the option to give.
std::vector<std::string> missing_from(const Scan& scan);

}  // namespace raymill
