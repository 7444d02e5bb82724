// What `cv::HOGDescriptor` saves: a set-up, and perhaps the weights of a detector.
#include "io/svm/formats.hpp"
#include "io/svm/stored_setup.hpp"

namespace raymill::svm {
namespace {

/// The cells of all the blocks along one side of the window.
double cells_along(const HogOptions& setup, Index PixelSize::* side) {
  const Index spare = *setup.window.*side - *setup.block.*side;
  if (*setup.block.*side % *setup.cell.*side != 0) reject("blockSize is not a whole number of cellSize");
  if (spare < 0 || spare % *setup.stride.*side != 0) reject("winSize less blockSize is not a whole number of strides");
  return static_cast<double>((spare / *setup.stride.*side + 1) * (*setup.block.*side / *setup.cell.*side));
}

HogOptions setup_in(const Node& node) {
  const Node* const sign = node.find("signedGradient");
  const PixelSize block = size_in(node.at("blockSize"));
  const auto sigma = node.at("winSigma").number<double>();
  return {.window = size_in(node.at("winSize")),
          .block = block,
          .stride = size_in(node.at("blockStride")),
          .cell = size_in(node.at("cellSize")),
          .bins = node.at("nbins").whole(1, limits::model_length),
          .gamma = node.at("gammaCorrection").number<Index>() != 0,
          .signed_gradient = sign != nullptr && sign->number<Index>() != 0,
          .sigma = sigma > 0 ? sigma : static_cast<double>(block.width + block.height) / 8,
          .clip = node.at("L2HysThreshold").number<double>()};
}

}  // namespace

SvmModel hog_descriptor(const Node& node) {
  SvmModel model{.format = "OpenCV HOGDescriptor", .zero_is_positive = true, .setup = setup_in(node)};
  if (const Node* const levels = node.find("nlevels")) model.levels = levels->whole(1, any_count);
  const double length = cells_along(model.setup, &PixelSize::width) * cells_along(model.setup, &PixelSize::height) *
                        static_cast<double>(*model.setup.bins);
  if (length > limits::model_length)
    reject("its descriptor has {} values; the limit is {}", length, limits::model_length);
  model.length = static_cast<Index>(length);

  if (const Node* const detector = node.find("SVMDetector")) detector->append_to(model.vectors, detector->name);
  if (model.vectors.empty()) return model;
  const Index extra = std::ssize(model.vectors) - model.length;
  if (extra != 0 && extra != 1) {
    reject("SVMDetector has {} values, but its {}x{} window needs {}, or one more for a bias", model.vectors.size(),
           model.setup.window->width, model.setup.window->height, model.length);
  }
  model.functions = {{.vectors = {0}, .alpha = {1}, .rho = extra == 1 ? -model.vectors.back() : 0}};
  model.vectors.resize(model.length);
  model.labels = {1, 0};
  return model;
}

}  // namespace raymill::svm
