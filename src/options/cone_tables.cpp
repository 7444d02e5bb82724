// The options of cone-beam reconstruction, under raymill's names and under RTK's.
#include "options/bind.hpp"
#include "options/lists.hpp"
#include "options/tables.hpp"

namespace raymill {
namespace {

constexpr Index most_voxels = 1 << 20;  // Along one axis.
constexpr Index most_pixels = 1 << 30;

Form<double> any_number() { return form::number(-1e12, 1e12); }
Form<double> share() { return form::number(0, 1); }
Form<double> gap() { return form::degrees(0, 360); }
Form<std::array<double, 9>> matrix() { return form::tuple<9>("A,B,...,I", any_number()); }
Form<std::vector<Index>> counts(Index least, Index most) { return form::list("X,Y,Z", form::integer(least, most), 3); }

Options rtk_file_options(RtkProjections& in) {
  return {
      option("path", in.path, form::path("DIR"), "The folder of the projections."),
      option("regexp", in.regexp, form::text("PATTERN"), "A regular expression that matches part of their names."),
      option("nsort", in.nsort, form::flag(), "Sort the files by the matched text as a number, not as text."),
      option("submatch", in.submatch, form::integer(0, 9), "The pattern's group to sort by; 0 is the whole match."),
      option("component", in.component, form::integer(0, 65535), "Which of several values a pixel to use."),
      option("neworigin", in.neworigin, form::list("U,V,W", form::position(), 3), "Replaces the images' origin."),
      option("newspacing", in.newspacing, form::list("U,V,W", form::length(), 3), "Replaces their spacing."),
      option("newdirection", in.newdirection, form::list("A,B,...,I", any_number(), 9), "Replaces their direction."),
  };
}

Options rtk_correction_options(RtkProjections& in) {
  return {
      option("lowercrop", in.lowercrop, counts(0, most_pixels), "First columns, rows and views to drop."),
      option("uppercrop", in.uppercrop, counts(0, most_pixels), "Last columns, rows and views to drop."),
      option("radius", in.radius, counts(0, 100), "The reach of the conditional median, along the same axes."),
      option("multiplier", in.multiplier, form::number(0, 1e12),
             "A pixel this many standard deviations from its median is replaced by it."),
      option("binning", in.binning, counts(1, most_pixels), "Columns, rows and views to average."),
      option("spr", in.spr, any_number(), "Boellaard's scatter correction: the ratio of scatter to primary."),
      option("nonneg", in.nonneg, any_number(), "The least count that it leaves. Default: 20."),
      option("airthres", in.airthres, any_number(), "It takes counts above this for air."),
      option("i0", in.i0, form::number(0, 1e12), "The open beam; 0 estimates it in each view. Default: 65535."),
      option("idark", in.idark, any_number(), "The count without the beam. It needs --i0."),
      option("nolineint", in.nolineint, form::flag(), "Take uint16 values as line integrals, not as counts."),
      option("wpc", in.wpc, form::list("C0,C1,...", any_number(), 64), "A polynomial applied to the line integrals."),
  };
}

Options rtk_volume_options(RtkVolume& volume) {
  return {
      option("size", volume.size, counts(1, most_voxels), "Voxels along each axis. Default: 256."),
      option("dimension", volume.dimension, counts(1, most_voxels), "The older name of --size."),
      option("spacing", volume.spacing, form::list("X,Y,Z", form::length(), 3), "Of the voxels. Default: 1."),
      option("origin", volume.origin, form::list("X,Y,Z", form::position(), 3),
             "The centre of the first voxel. Axes that are left out are centred."),
      option("direction", volume.direction, matrix(), "The volume's direction matrix, row by row."),
      option("like", volume.like, form::path("FILE"), "A MetaImage whose grid overrides the last five."),
  };
}

Options rtk_method_options(RtkFdkJob& job) {
  return {
      option("nodisplaced", job.nodisplaced, form::flag(), "Use no weights for a displaced detector."),
      option("short", job.short_gap, gap(), "The least gap between views that makes a short scan."),
      option("pad", job.pad, share(), "Continue truncated rows by this share of their width."),
      option("hann", job.hann, share(), "Where a Hann window along the rows ends; 0 for none."),
      option("hannY", job.hann_y, share(), "The same down the columns."),
      option("hardware", job.hardware, form::hardware(), "Default: the GPUs if there are any, else the CPU."),
      option("lowmem", job.lowmem, form::flag(), "Ignored: projections are always streamed."),
      option("divisions", job.divisions, form::integer(0, most_pixels), "Ignored: slabs follow the memory."),
      option("subsetsize", job.subsetsize, form::integer(0, most_pixels), "Ignored likewise."),
      option("signal", job.signal, form::path("FILE"), "Refused: there is no motion compensation."),
      option("dvf", job.dvf, form::path("FILE"), "Refused likewise."),
  };
}

}  // namespace

Options cone_options(ConeOptions& cone) {
  GridOptions& grid = cone.grid;
  return {
      option("size", grid.size, form::tuple<3>("X,Y,Z", form::integer(1, most_voxels)),
             "Cone beam: voxels along each axis, Y being the rotation axis. Default: enough for the field of view."),
      option("spacing", grid.spacing, form::tuple<3>("X,Y,Z", form::length()),
             "Cone beam: the voxels' size. Default: the field of view over --size, else a pixel's size at the axis."),
      option("origin", grid.origin, form::tuple<3>("X,Y,Z", form::position()),
             "Cone beam: the centre of the first voxel. Default: a centred grid."),
      option("direction", grid.direction, matrix(),
             "Cone beam: a matrix, row by row, whose columns are the directions of the grid's axes."),
      option("like", grid.like, form::path("FILE"), "Cone beam: a MetaImage whose grid overrides the last four."),
      option("hann", cone.hann, share(),
             "Cone beam: a Hann window along the rows, ending at this share of the Nyquist frequency; 0 for none."),
      option("hann-y", cone.hann_y, share(), "Cone beam: the same down the columns."),
      option("pad", cone.pad, share(), "Cone beam: continue truncated rows by this share of their width."),
      option("short-gap", cone.short_gap, gap(), "Cone beam: an orbit with one gap this wide is a short scan."),
      option("displaced", cone.displaced, form::choice(), "Cone beam: weights for a detector that is off the axis."),
  };
}

Options options_of(RtkFdkJob& job) {
  const Options files{
      option("geometry", job.geometry, form::path("FILE"), "RTK's geometry XML."),
      option("output", job.output, form::path("FILE"), "The volume, such as out.mha. An earlier one is replaced."),
  };
  Options own = joined({{precision_option(job.precision), dry_run_option(job.dry_run)}, run_options(job.run)});
  std::erase_if(own, [](const Option& option) { return option.name == "overwrite"; });
  return joined({files, rtk_file_options(job.projections), rtk_correction_options(job.projections),
                 rtk_volume_options(job.volume), rtk_method_options(job), own});
}

Options rtk_options_of(Presentation& presentation) {
  Options options = options_of(presentation);
  *std::ranges::find(options, "config", &Option::name) =
      option("config", presentation.config, form::path("FILE"), "Options, as NAME VALUE a line. Flags override it.");
  options.push_back(option("verbose", presentation.verbose, form::flag(), "Also print what was found and chosen."));
  return options;
}

}  // namespace raymill
