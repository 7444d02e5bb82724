// The options of HOG's set-up and of its four jobs.
#include "options/bind.hpp"
#include "options/hog_forms.hpp"
#include "options/tables.hpp"
#include "options/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

Form<PixelSize> pixel_size(Index least = 1) {
  const auto parse = [=](std::string_view text) {
    const std::string word = folded(text);
    const std::vector<std::string_view> sides = split(word, 'x');
    if (sides.size() > 2 || word.find(',') != std::string::npos)
      reject("'{}' is not a width x a height, as in 64x128, or one number for both", text);
    const Form<Index> side = form::integer(least, 8192);
    return PixelSize{side.parse(sides.front()), side.parse(sides.back())};
  };
  return {"WxH", parse, [](const PixelSize& size) { return fmt::format("{}x{}", size.width, size.height); }};
}

/// One path replaces the list. A command line gathers several.
Option paths_option(const char* name, std::vector<fs::path>& paths, const char* help) {
  const Form<std::vector<fs::path>> one{"PATH",
                                        [](std::string_view text) { return std::vector{form::path("").parse(text)}; },
                                        [](const std::vector<fs::path>& all) { return all.front().string(); }};
  Option result = option(name, paths, one, help);
  result.path = [&paths] { return paths.empty() ? nullptr : paths.data(); };
  return result;
}

Option images_option(std::vector<fs::path>& images) {
  return paths_option("input", images,
                      "PNG, JPEG, TIFF, PGM or PPM images, as any number of files, folders or patterns.");
}

Options input_options(RegionInput& input) {
  return {
      images_option(input.images),
      option("regions", input.regions, form::path("FILE.csv"),
             "A table with the columns x, y, width, height and, for several images, image. Default: each whole image."),
      option("same-regions", input.same_regions, form::flag(), "The table has no image column, and holds for all."),
  };
}

Option model_option(fs::path& model) {
  return option("model", model, form::path("FILE"),
                "An OpenCV SVM or HOGDescriptor file, or a LIBSVM or LIBLINEAR model.");
}

/// The set-up and where to run, after a job's `own` options.
template <class Job>
Options with_common(Job& job, std::initializer_list<Options> own) {
  Options all = joined({joined(own), options_of(job.hog), run_options(job.run)});
  std::erase_if(all, [](const Option& option) { return option.name == "scratch"; });
  return all;
}

}  // namespace

Options options_of(HogOptions& hog) {
  return {
      option("preset", hog.preset, form::hog_preset(),
             "Follow cv::HOGDescriptor, or cv::cuda::HOG on grey crops with gamma on."),
      option("window", hog.window, pixel_size(),
             "Regions of another size are resized to it. Default: the model's, or 64x128."),
      option("block", hog.block, pixel_size(), "A whole number of cells. Default: the model's, or 16x16."),
      option("stride", hog.stride, pixel_size(), "From block to block. Default: the model's, or 8x8."),
      option("cell", hog.cell, pixel_size(), "The pixels of one histogram. Default: the model's, or 8x8."),
      option("bins", hog.bins, form::integer(1, 256), "Of each histogram. Default: the model's, or 9."),
      option("gamma", hog.gamma, form::on_off(),
             "Take the square root of each pixel. Default: the model's or the preset's; with neither, on."),
      option(
          "edges", hog.edges, form::hog_edges(),
          "Gradients at a region's edge see only the region, or the image around it. Default: the model's, or crop."),
      option("colour", hog.colour, form::hog_colour(),
             "Make colour images grey, or take each pixel's steepest channel. grey-14bit rounds as old OpenCV did. "
             "Default: the model's or the preset's; with neither, max-channel."),
      option("signed-gradient", hog.signed_gradient, form::on_off(),
             "The bins span 360 degrees rather than 180. Default: the model's, or off."),
      option("sigma", hog.sigma, form::number(1e-3, 1e6),
             "Of a block's Gaussian, in pixels. Default: the model's, or an eighth of its width plus height."),
      option("clip", hog.clip, form::number(1e-6, 1e6), "The threshold of L2-Hys. Default: the model's, or 0.2."),
  };
}

Options options_of(DetectOptions& detect) {
  return {
      option("threshold", detect.threshold, form::number(-1e30, 1e30), "The least score of a hit."),
      option("step", detect.step, pixel_size(), "From window to window. Default: the blocks' stride."),
      option("padding", detect.padding, pixel_size(0), "Pixels mirrored round each level."),
      option("scale", detect.scale, form::number(1, 100), "From each level to the next."),
      option("levels", detect.levels, form::integer(1, 1000), "At most this many. Default: the model's, or 64."),
      option("group-threshold", detect.group_threshold, form::integer(0, 1 << 30),
             "A group needs more hits than this. 0 keeps every hit as it is."),
      option("object", detect.object, form::number(-1e30, 1e30),
             "The label to look for. Default: the greater of the two."),
  };
}

Options options_of(HogDescribeJob& job) {
  const Option output = option("output", job.output, form::path("FILE.npy"),
                               "float32, with a row for each region. FILE.npy.json gets the set-up.");
  return with_common(job, {input_options(job.input), {output}});
}

Options options_of(HogScoreJob& job) {
  const Option output = option("output", job.output, form::path("FILE.csv"), "Each region, with its score and label.");
  return with_common(job, {input_options(job.input), {model_option(job.model), output}});
}

Options options_of(HogDetectJob& job) {
  const Options files{
      images_option(job.images),
      model_option(job.model),
      option("output", job.output, form::path("FILE.csv"), "Each image's boxes and scores, the best first."),
      option("picture", job.picture, form::path("FILE.png|DIR"), "Also draw the boxes on the image, or on each image."),
  };
  return with_common(job, {files, options_of(job.detect)});
}

Options options_of(HogTrainJob& job) {
  const Options own{
      paths_option("positives", job.positives, "Whole images with the label 1, beside or instead of labelled regions."),
      paths_option("negatives", job.negatives, "Whole images with the label -1."),
      option("output", job.output, form::path("FILE"), "The model with its set-up, as OpenCV's .xml, .yml or .json."),
      option("cost", job.cost, form::number(1e-9, 1e9), "LIBLINEAR's C: higher fits the examples more closely."),
      option("balanced", job.balanced, form::flag(), "Let each class count the same, however few its examples."),
  };
  return with_common(job, {input_options(job.input), own});
}

}  // namespace raymill
