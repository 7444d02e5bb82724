// Every option of every job. A default is the member's initialiser.
#include "options/bind.hpp"

namespace raymill {
namespace {

constexpr Index largest_side = 1 << 16;

Options joined(std::initializer_list<Options> groups) {
  Options all;
  for (const Options& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

Option devices_option(std::string& devices) {
  return option("devices", devices, form::device_list(),
                "Where to compute: auto, cpu, cuda, or a list such as cuda:0,cuda:1.");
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

Options run_options(RunOptions& run) {
  return {
      devices_option(run.devices),
      option("memory", run.memory, form::bytes(),
             "Host memory to use at most, such as 8G. Default: half of what is available."),
      option("device-memory", run.device_memory, form::bytes(),
             "Memory to use at most on each GPU. Default: nine tenths of what is free."),
      option("scratch", run.scratch, form::path("DIR"),
             "Folder for decoded input that does not fit in memory. Default: beside the output."),
      overwrite_option(run.overwrite),
  };
}

}  // namespace

Options options_of(ReconJob& job) {
  using enum DataType;
  const Options own{
      option("output", job.output, form::path("PATH"),
             "The volume: .h5, .npy, or without an extension a folder of TIFF slices."),
      center_option(job.center),
      option("rows", job.rows, form::index_range(),
             "The detector rows to make slices of, such as 100:200, 100:, :10 or 5. Default: all."),
      option("method", job.method, form::method(),
             "fourier is the faster; direct suits few angles; auto picks from the width and the angles."),
      option("filter", job.filter, form::filter(), "ramp is the sharpest; the others trade detail for less noise."),
      option("padding", job.padding, form::padding(),
             "What the filter takes to lie beyond the detector. Default: edge."),
      option("oversample", job.oversample, form::integer(1, 16),
             "Resample filtered rows N-fold, from 1 to 16, which sharpens the slices."),
      option("precision", job.precision, form::precision(),
             "high is slower, and lowers numerical error from 1e-3 at most to 2e-5."),
      option("type", job.type, form::data_type({float32, float16, uint16, uint8}), "The type of the voxels."),
      option("range", job.range, form::value_range(),
             "The attenuation of an integer type's least and greatest codes. Default: from sampled slices."),
      option("dry-run", job.dry_run, form::flag(), "Check the input and print the plan, but make no volume."),
  };
  return joined({options_of(job.scan), own, run_options(job.run)});
}

Options options_of(ParallelSimulation& job) {
  return {
      option("output", job.output, form::path("FILE"), "The scan, a DXchange file that ends in .h5 or .hdf5."),
      option("columns", job.columns, form::integer(2, largest_side), "The width of the detector."),
      option("rows", job.rows, form::integer(1, largest_side), "The height of the detector."),
      option("views", job.views, form::integer(1, 1 << 20), "The number of projections."),
      option("angles", job.angles, form::angle_span(), "Degrees, in equal steps from A towards B."),
      endpoint_option(job.endpoint),
      center_option(job.center),
      option("pixel-size", job.pixel_size, form::millimetres(),
             "The size to record in the file, with its unit. Default: none."),
      option("photons", job.photons, form::number(100, 1e12),
             "The most that a pixel receives without the sample; 100 or more."),
      option("noise", job.noise, form::on_off(), "Photon noise, in its Gaussian approximation, and read noise."),
      option("seed", job.seed, form::integer(0, Index{1} << 32), "The same seed gives the same noise."),
      option("flat-frames", job.flat_frames, form::integer(1, 1000), "The number of flats."),
      option("dark-frames", job.dark_frames, form::integer(1, 1000), "The number of darks."),
      option("unevenness", job.unevenness, form::number(0, 0.9),
             "The fraction, from 0 to 0.9, by which flats and darks vary across the detector."),
      option("type", job.type, form::data_type({DataType::uint16, DataType::float32}), "The type of the counts."),
      option("gzip", job.gzip, form::flag(), "Compress each frame as one chunk."),
      overwrite_option(job.overwrite),
  };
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
