// The jobs' options. A default is the member's initialiser.
#include "options/tables.hpp"

#include "options/bind.hpp"

namespace raymill {
namespace {

constexpr Index largest_side = 1 << 16;

Option devices_option(std::string& devices) {
  return option("devices", devices, form::device_list(),
                "Where to compute: auto, cpu, cuda, opencl, or a list such as cuda:0,cuda:1.");
}

Option overwrite_option(bool& overwrite) {
  return option("overwrite", overwrite, form::flag(), "Replace an existing output or report.");
}

Option endpoint_option(bool& endpoint) {
  return option("endpoint", endpoint, form::flag(), "The last view of --angles A:B lies at B, not one step before it.");
}

Option center_option(std::optional<double>& center) {
  return option("center", center, form::column(),
                "The rotation axis, as a detector column; 0 is the centre of the first pixel. Default: the middle.");
}

template <class Simulation>
Options panel_options(Simulation& job) {
  return {
      option("columns", job.columns, form::integer(2, largest_side), "The width of the detector."),
      option("rows", job.rows, form::integer(1, largest_side), "The height of the detector."),
      option("views", job.views, form::integer(1, 1 << 20), "The number of projections."),
      option("angles", job.angles, form::angle_span(), "Degrees, in equal steps from A towards B."),
      endpoint_option(job.endpoint),
      center_option(job.center),
  };
}

template <class Simulation>
Options count_options(Simulation& job) {
  return {
      option("photons", job.photons, form::number(100, 1e12),
             "The most that a pixel receives without the sample; 100 or more."),
      option("noise", job.noise, form::on_off(), "Photon noise, in its Gaussian approximation, and read noise."),
      option("seed", job.seed, form::integer(0, Index{1} << 32), "The same seed gives the same noise."),
  };
}

}  // namespace

Options joined(std::initializer_list<Options> groups) {
  Options all;
  for (const Options& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

Option precision_option(Precision& precision) {
  return option("precision", precision, form::precision(), "high is slower, and has far less numerical error.");
}

Option dry_run_option(bool& dry_run) {
  return option("dry-run", dry_run, form::flag(), "Check the input and print the plan, but make no volume.");
}

Options run_options(RunOptions& run) {
  return {
      devices_option(run.devices),
      option("memory", run.memory, form::bytes(),
             "Host memory to use at most, such as 8G. Default: half of what is available."),
      option("device-memory", run.device_memory, form::bytes(),
             "Memory to use at most on each GPU. Default: nine tenths of what is free."),
      option("scratch", run.scratch, form::path("DIR"),
             "Folder for decoded input that does not fit in memory. Default: beside the output."),
      option("wait-for-gpu", run.wait_for_gpu, form::flag(),
             "Where every GPU is busy, wait for one instead of failing."),
      overwrite_option(run.overwrite),
  };
}

Options options_of(ReconJob& job) {
  using enum DataType;
  const Options own{
      option(
          "output", job.output, form::path("PATH"),
          "The volume: .h5, .npy, .tif, .zarr, .mha, .edf, .vol, or a folder of TIFF slices. {name} and {folder} are "
          "the scan's, here and in --report and --preview."),
      center_option(job),
      option("rows", job.rows, form::index_range(),
             "The slices to make, such as 100:200, 100:, :10 or 5: detector rows, or for a cone beam steps along Y. "
             "Default: all."),
      option(
          "method", job.method, form::method(),
          "Parallel beam: fourier is the faster; direct suits few angles; auto picks from the width and the angles."),
      option("filter", job.filter, form::filter(),
             "ramp is the sharpest; the windows trade detail for less noise; none is plain back-projection."),
      option("padding", job.padding, form::padding(),
             "What the filter takes to lie beyond the detector. Default: edge, or for a cone beam zero."),
      option("oversample", job.oversample, form::integer(1, 16),
             "Parallel beam: resample filtered rows N-fold, from 1 to 16, which sharpens the slices."),
      option("mask", job.mask, form::flag(), "Zero the voxels that some view does not see."),
      precision_option(job.precision),
      option("type", job.type, form::data_type({float32, float16, uint16, uint8}), "The type of the voxels."),
      option("range", job.range, form::value_range(),
             "The attenuation of an integer type's least and greatest codes. Default: from sampled slices."),
      option("preview", job.preview, form::path("FILE.png"), "Also draw the three middle slices and a histogram."),
      option("resume", job.run.resume, form::flag(),
             "Continue an interrupted job from the slices that it had written."),
      dry_run_option(job.dry_run),
  };
  Options all = joined({options_of(job.scan), own, options_of(job.steps), parallel_options(job.parallel),
                        cone_options(job.cone), run_options(job.run)});
  for (Option& option : all) {
    option.parse = [&job, name = option.name, parse = std::move(option.parse)](std::string_view text) {
      parse(text);
      job.stated.insert(name);
    };
  }
  return all;
}

Options options_of(ParallelSimulation& job) {
  const Option output =
      option("output", job.output, form::path("FILE"), "The scan, a DXchange file that ends in .h5 or .hdf5.");
  const Options own{
      option("pixel-size", job.pixel_size, form::millimetres(),
             "The size to record in the file, with its unit. Default: none."),
      option("flat-frames", job.flat_frames, form::integer(1, 1000), "The number of flats."),
      option("dark-frames", job.dark_frames, form::integer(1, 1000), "The number of darks."),
      option("unevenness", job.unevenness, form::number(0, 0.9),
             "The fraction, from 0 to 0.9, by which flats and darks vary across the detector."),
      option("type", job.type, form::data_type({DataType::uint16, DataType::float32}), "The type of the counts."),
      option("gzip", job.gzip, form::flag(), "Compress each frame as one chunk."),
      overwrite_option(job.overwrite),
  };
  return joined({{output}, panel_options(job), count_options(job), own});
}

Options options_of(ConeSimulation& job) {
  const Option output = option("output", job.output, form::path("PATH"),
                               "The scan: NAME.mha, or a folder NAME of TIFF files. NAME.xml gets its geometry.");
  const Options own{
      option("center-row", job.center_row, form::number(-1e6, 1e6),
             "The detector row in the plane of the source. Default: the middle."),
      option("source-distance", job.source_distance, form::length(), "From the source to the axis."),
      option("detector-distance", job.detector_distance, form::length(), "From the source to the detector."),
      option("roll", job.roll, form::degrees(-45, 45), "The detector's turn about the central ray."),
      option("tilt", job.tilt, form::degrees(-45, 45), "The detector's lean, later rows towards the source."),
      option("geometry", job.geometry, form::path("FILE.xml"),
             "RTK's geometry, in place of the options from --views to --tilt. The image is centred."),
      option("pixel-size", job.pixel_size, form::length(), "On the detector."),
      option("scale", job.scale, form::length(),
             "The phantom reaches 0.92 of this from the origin. Default: the radius of the field of view."),
      option("densities", job.densities, form::densities(),
             "contrast shows every feature; rtk is the phantom of RTK's tests, with a skull of 2 and a brain of 1.02."),
      option("type", job.type, form::data_type({DataType::float32, DataType::uint16}),
             "float32 holds exact line integrals; uint16 holds counts, to which the next three apply."),
  };
  return joined({{output}, panel_options(job), own, count_options(job), {overwrite_option(job.overwrite)}});
}

Options options_of(DemoJob& job) {
  return {
      option("output", job.output, form::path("DIR"),
             "Folder for the scan, the slices and the picture. Its raymill-demo files are replaced."),
      devices_option(job.devices),
  };
}

Options options_of(Presentation& presentation) {
  return {
      option("config", presentation.config, form::path("FILE.toml"), "Read options from this file. Flags override it."),
      option("report", presentation.report, form::path("FILE.json"), "Write what the job found, made and timed."),
      option("quiet", presentation.quiet, form::flag(), "Print only warnings and errors."),
  };
}

}  // namespace raymill
