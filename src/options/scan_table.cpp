// The options that name and describe a scan, and the forms that only they take.
#include <fmt/format.h>

#include <algorithm>

#include "options/bind.hpp"
#include "options/tables.hpp"
#include "options/words.hpp"

namespace raymill {
namespace {

constexpr Index largest_count = Index{1} << 50;

/// `names` are in the order of the enumerators.
template <class Enum>
Form<Enum> either(const std::array<std::string_view, 2>& names) {
  const auto parse = [names](std::string_view text) {
    if (std::ranges::count(names, folded(text)) == 0) reject("'{}' is neither {} nor {}", text, names[0], names[1]);
    return static_cast<Enum>(folded(text) == names[1]);
  };
  return {fmt::format("{}", fmt::join(names, "|")), parse,
          [names](Enum value) { return std::string(names.at(static_cast<std::size_t>(value))); }};
}

Form<double> any_number(std::string hint) {
  Form<double> number = form::number(-1e12, 1e12);
  number.hint = std::move(hint);
  return number;
}

/// Scanners are measured in millimetres, so there a bare number is not ambiguous.
Form<double> scanner_length() {
  Form<double> length = form::millimetres();
  length.parse = [with_unit = length.parse](std::string_view text) {
    const bool is_bare = text.find_last_of("0123456789.") == text.size() - 1;
    return is_bare ? form::number(1e-9, 1e6).parse(text) : with_unit(text);
  };
  return length;
}

Form<double> kilo_electronvolts() {
  const auto parse = [](std::string_view text) {
    const std::string word = folded(text);
    if (!word.ends_with("ev")) reject("'{}' is not an energy with its unit, as in 25keV", text);
    const bool is_kilo = word.ends_with("kev");
    const double per_unit = is_kilo ? 1 : 1000;
    return form::number(1e-3 * per_unit, 1e5 * per_unit).parse(word.substr(0, word.size() - (is_kilo ? 3 : 2))) /
           per_unit;
  };
  return {"ENERGY", parse, [](double energy) { return fmt::format("{}keV", energy); }};
}

/// At least `least` numbers; `rest` stands for any that are left out.
template <std::size_t Count>
Form<std::array<double, Count>> numbers(const std::string& hint, std::size_t least, double rest = 0) {
  const auto parse = [=](std::string_view text) {
    const std::vector<std::string_view> parts = split(text, ',');
    if (parts.size() < least || parts.size() > Count) reject("'{}' is not of the form {}", text, hint);
    std::array<double, Count> values{};
    values.fill(rest);
    std::ranges::transform(parts, values.begin(), any_number("").parse);
    return values;
  };
  return {hint, parse, [](const auto& values) { return fmt::format("{}", fmt::join(values, ",")); }};
}

Form<std::vector<Range>> index_ranges() {
  const auto parse = [](std::string_view text) {
    std::vector<Range> ranges;
    std::ranges::transform(split(text, ','), std::back_inserter(ranges), form::index_range().parse);
    return ranges;
  };
  const auto print = [](const std::vector<Range>& ranges) {
    std::vector<std::string> parts;
    std::ranges::transform(ranges, std::back_inserter(parts), form::index_range().print);
    return fmt::format("{}", fmt::join(parts, ","));
  };
  return {"N,A:B,...", parse, print};
}

Form<std::string> data_set_name() {
  const auto parse = [](std::string_view text) { return form::path("").parse(text).string(); };
  return {"NAME", parse, [](const std::string& name) { return name; }};
}

Form<RawFrame> raw_frame() {
  const auto parse = [](std::string_view text) {
    using enum DataType;
    const std::string word = folded(text);
    const std::vector<std::string_view> parts = split(word, ':');
    const std::vector<std::string_view> sides = split(parts[0], 'x');
    if (parts.size() != 2 || sides.size() != 2) reject("'{}' is not width x height : type, as in 256x128:uint16", text);
    const Form<Index> side = form::integer(1, Index{1} << 30);
    return RawFrame{
        side.parse(sides[0]), side.parse(sides[1]),
        form::data_type({uint8, int8, uint16, int16, uint32, int32, uint64, int64, float16, float32, float64})
            .parse(parts[1])};
  };
  return {"WxH:TYPE", parse, [](const RawFrame& frame) {
            return fmt::format("{}x{}:{}", frame.columns, frame.rows, name_of(frame.type));
          }};
}

Option unset_if_empty(Option option) {
  option.print = [print = std::move(option.print)] {
    const std::optional<std::string> text = print();
    return text == "" ? std::nullopt : text;
  };
  return option;
}

Options common_options(ScanOptions& scan) {
  return {
      option("input", scan.input, form::path("PATH"),
             "The scan: HDF5, NeXus, TIFF, EDF, MetaImage, .npy, a folder of frames, a scanner's settings, or PyHST's "
             ".par."),
      option(
          "angles", scan.angles, form::angles(),
          "Degrees: a text or .npy file, equal steps from A towards B, or a list with commas. Default: the input's."),
      option("endpoint", scan.endpoint, form::flag(), "The last view lies at B of --angles A:B, not a step before it."),
      option("angle-unit", scan.angle_unit, either<AngleUnit>({"degrees", "radians"}),
             "The unit of angles in a file. Default: the file's, else degrees."),
      option("rotation", scan.rotation, either<Rotation>({"cw", "ccw"}),
             "How the source circles the slices; cw negates the angles. Default: the scanner's, else ccw."),
      option("shifts", scan.shifts, form::path("FILE"),
             "Pixels by which each view is displaced, as text or .npy: dx, or dx and dy, or columns with those names."),
      option("flats", scan.flats, form::path("PATH"), "Frames of the beam without the sample. Default: the input's."),
      option("darks", scan.darks, form::path("PATH"), "Frames without the beam. Default: the input's."),
      option("flat-level", scan.flat_level, any_number("COUNTS"), "The open beam in every pixel, in place of flats."),
      option("dark-level", scan.dark_level, any_number("COUNTS"), "The dark in every pixel, in place of darks."),
      option("pixel-size", scan.pixel_size, form::millimetres(),
             "With its unit, such as 1.2um: at the sample, or for a cone beam on the detector. Default: the input's."),
      option("values", scan.values, form::values(), "What the input's numbers are. Default: what its format implies."),
      option(
          "order", scan.order, form::order(),
          "Whether the axes are (view, row, column) or (row, view, column). Default: the input's, else projections."),
      option("channel", scan.channel, form::integer(0, 65535), "Which of several values a pixel to use, from 0."),
      option("energy", scan.energy, kilo_electronvolts(), "Of the beam, such as 25keV. Default: the input's."),
      option("distance", scan.distance, form::millimetres(),
             "From the sample to the detector, such as 100mm. Default: the input's."),
  };
}

Options selection_options(Selection& selection) {
  return {
      option("projections", selection.projections, form::index_range(),
             "The views to use. Angles and geometry still describe all of the input's."),
      unset_if_empty(option("exclude", selection.excluded, index_ranges(), "Views to leave out, such as 3,7,10:20.")),
      unset_if_empty(option("exclude-flats", selection.excluded_flats, index_ranges(), "Flats to leave out.")),
      unset_if_empty(option("exclude-darks", selection.excluded_darks, index_ranges(), "Darks to leave out.")),
  };
}

Options geometry_options(ScanOptions& scan) {
  return {
      option("geometry", scan.geometry, form::path("FILE"),
             "Cone beam: RTK's geometry XML, or ASTRA's cone_vec rows as text or .npy."),
      option("source-distance", scan.circle.source_distance, scanner_length(),
             "Cone beam: from the source to the axis, in mm or with a unit."),
      option("detector-distance", scan.circle.detector_distance, scanner_length(),
             "Cone beam: from the source to the detector, in mm or with a unit."),
      option("center-row", scan.circle.center_row, any_number("ROW"),
             "Cone beam: the detector row in the plane of the source. Default: the input's, else the middle."),
      option("roll", scan.circle.roll, any_number("DEGREES"), "Cone beam: the detector's turn about the central ray."),
      option("tilt", scan.circle.tilt, any_number("DEGREES"),
             "Cone beam: the detector's lean, later rows towards the source."),
      option("image-origin", scan.image.origin, numbers<3>("U,V", 2),
             "With RTK's XML: the centre of the first pixel, in mm. Default: the input's, else a centred image."),
      option("image-spacing", scan.image.spacing, numbers<3>("DU,DV", 2, 1),
             "Cone beam: the pitch of columns and of rows, in mm, where they differ."),
      option("image-direction", scan.image.direction, numbers<9>("A,B,...,I", 9),
             "With RTK's XML: the image's direction matrix, row by row."),
  };
}

Options storage_options(DataSetNames& names) {
  const auto name = [](const char* flag, std::string& member, const char* help) {
    return unset_if_empty(option(flag, member, data_set_name(), help));
  };
  return {
      name("entry", names.entry, "HDF5: the NXtomo group to read, where there are several."),
      name("h5-data", names.projections, "HDF5: the data set of the projections."),
      name("h5-flats", names.flats, "HDF5: the data set of the flats."),
      name("h5-darks", names.darks, "HDF5: the data set of the darks."),
      name("h5-angles", names.angles, "HDF5: the data set of the angles."),
      name("h5-keys", names.keys, "HDF5: the data set that marks each frame 0 projection, 1 flat or 2 dark."),
  };
}

}  // namespace

Options raw_options(RawOptions& raw) {
  const Form<Index> bytes = form::integer(0, largest_count);
  return {
      option("raw", raw.frame, raw_frame(), "The input is raw frames of this size and type, such as 256x128:uint16."),
      option("raw-byte-order", raw.byte_order, either<ByteOrder>({"little", "big"}), "Of raw values. Default: little."),
      option("raw-header", raw.header, bytes, "Bytes to skip at the start of each raw file."),
      option("raw-frame-header", raw.frame_header, bytes, "Bytes to skip before each raw frame."),
      option("raw-frame-footer", raw.frame_footer, bytes, "Bytes to skip after each raw frame."),
  };
}

Options options_of(ScanOptions& scan) {
  Options all = common_options(scan);
  for (const Options& group : {selection_options(scan.selection), geometry_options(scan),
                               storage_options(scan.data_sets), raw_options(scan.raw)}) {
    std::ranges::copy(group, std::back_inserter(all));
  }
  return all;
}

}  // namespace raymill
