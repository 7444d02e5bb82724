// The options of registration, and of the frames that are simulated for it.
#include "options/bind.hpp"
#include "options/registration_forms.hpp"
#include "options/tables.hpp"
#include "options/words.hpp"

namespace raymill {
namespace {

constexpr Index longest_series = Index{1} << 30;

Form<ScanSize> scan_size() {
  const auto parse = [](std::string_view text) {
    const std::string word = folded(text);
    const std::vector<std::string_view> sides = split(word, 'x');
    if (sides.size() != 2) reject("'{}' is not the points in a line x the lines, as in 256x128", text);
    const Form<Index> side = form::integer(1, 1 << 22);
    return ScanSize{side.parse(sides[0]), side.parse(sides[1])};
  };
  return {"WxH", parse, [](const ScanSize& scan) { return fmt::format("{}x{}", scan.columns, scan.rows); }};
}

Options input_options(FrameInput& input) {
  Option data_set =
      option("h5-data", input.data_set, form::text("NAME"), "HDF5: the data set, where there are several.");
  data_set.print = [&input] { return input.data_set.empty() ? std::nullopt : std::optional(input.data_set); };
  const Options own{
      option("scan-shape", input.scan, scan_size(),
             "The points in a scan line, and the lines. Default: what the file says."),
      option("skip", input.skip, form::integer(0, longest_series), "Frames to leave out at the start."),
      option("flyback", input.flyback, form::integer(0, longest_series),
             "Frames to leave out after each scan line. Default: none, or as Merlin's exposure times show."),
      data_set,
      option("channel", input.channel, form::integer(0, 255), "The channel of colour images, from 0."),
  };
  return joined({own, raw_options(input.raw)});
}

Option base_option(RegisterJob& job) {
  const char* help =
      "The image, or the frame from 0, that shifts are measured from. Default: auto, built from the frames.";
  const Option file = option("base", job.base, form::path("FILE|INDEX|auto"), help);
  const Option frame = option("base", job.base_frame, form::integer(0, longest_series), help);
  Option either = file;
  either.parse = [&job, file, frame](std::string_view text) {
    job.base.clear();
    job.base_frame.reset();
    if (folded(text) == "auto") return;
    (text.find_first_not_of("-0123456789") == std::string_view::npos ? frame : file).parse(text);
  };
  either.print = [&job, file, frame] { return job.base.empty() ? frame.print() : file.print(); };
  return either;
}

Options output_options(RegisterJob& job) {
  const auto file = form::path("FILE");
  return {
      option("maps", job.maps, file, "Also write the maps, as .tif, .h5 or .npy."),
      option("picture", job.picture, form::path("FILE.png"), "Draw the maps of a scan, or the track of a series."),
      option("aligned", job.aligned, file, "Write the frames moved back onto the base, as float32."),
      option("mean", job.mean, file, "Write the mean of the aligned frames, without the flagged ones."),
      option("save-base", job.save_base, file, "Write the base, in a form that --base takes."),
      option("save-repaired", job.save_repaired, file, "Write 1 for each repaired pixel, in a form that --mask takes."),
      option("descan", job.descan, form::descan(), "Subtract the mean shift, or a plane fitted over the scan."),
      option("flip-y", job.flip_y, form::flag(), "Negate dy."),
      option("scan-rotation", job.scan_rotation, form::degrees(-360, 360), "Then turn the shifts, from x towards y."),
  };
}

}  // namespace

Options options_of(MatchOptions& match) {
  return {
      option("mode", match.recipe, form::recipe(),
             "precise moves its window with the frame; fast does not; plain is phase correlation with a 3 x 3 fit."),
      option("kernel", match.kernel, form::frame_kernel(), "Filter both images first."),
      option("sigma", match.sigma, form::number(0, 50), "The width of that kernel's Gaussian, in pixels."),
      option("max-shift", match.max_shift, form::number(0.01, 1e5),
             "Search this many pixels along each axis, and flag larger shifts. Default: half the frame."),
      option("min-confidence", match.min_confidence, form::number(0, 1e5),
             "Flag frames whose correlation peak is less than this many times its RMS."),
      option("repair", match.repair, form::on_off(),
             "Replace hot and dead pixels from their neighbours, mask larger defects, and ignore uneven lines."),
  };
}

Options options_of(RegisterJob& job) {
  const auto file = form::path("FILE");
  const Options first{
      option("input", job.input.path, form::path("PATH"),
             "The frames: raw, TIFF, Merlin MIB, EMPAD, HDF5 or .npy, as a file, a folder or a pattern."),
      option("output", job.output, file, "The shifts: a .csv table, or maps as .tif, .h5 or .npy."),
      base_option(job),
      option("darks", job.darks, file, "Frames without light. Their mean is subtracted."),
      option("flats", job.flats, file, "Evenly lit frames, which give each pixel's gain."),
      option("mask", job.mask, file, "An image that is not zero where pixels are to be ignored."),
      option("kernel-file", job.kernel_file, file, "Convolve both images with these rows of numbers, or this image."),
  };
  return joined({first, options_of(job.match), input_options(job.input), output_options(job), run_options(job.run)});
}

Options options_of(FrameSimulation& job) {
  return {
      option("output", job.output, form::path("FILE"),
             "uint16 frames as .npy, .h5, .tif or .raw. NAME.csv gets their shifts."),
      option("columns", job.columns, form::integer(16, 16384), "The width of a frame."),
      option("rows", job.rows, form::integer(16, 16384), "The height of a frame."),
      option("frames", job.frames, form::integer(1, 1 << 22), "The number of frames, which have random shifts."),
      option("scan-shape", job.scan, scan_size(), "Instead, a scan of this size across a smooth field of shifts."),
      option("scene", job.scene, form::frame_scene(), "What the frames show."),
      option("max-shift", job.max_shift, form::number(0, 1000), "The largest shift along each axis, in pixels."),
      option("dose", job.dose, form::number(1e-3, 30000), "Counts in a typical lit pixel."),
      option("noise", job.noise, form::on_off(), "Counting noise."),
      option("hot-pixels", job.hot_pixels, form::integer(0, 1 << 20), "Pixels that are stuck at 65535."),
      option("unevenness", job.unevenness, form::number(0, 0.3), "The standard deviation of the pixels' gain."),
      option("seed", job.seed, form::integer(0, Index{1} << 32), "The same seed gives the same frames."),
      option("overwrite", job.overwrite, form::flag(), "Replace existing frames, shifts or report."),
  };
}

}  // namespace raymill
