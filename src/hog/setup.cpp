#include "hog/setup.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/fail.hpp"
#include "core/hog_words.hpp"

namespace raymill::hog {

std::string text_of(PixelSize size) { return fmt::format("{}x{}", size.width, size.height); }

void check_size(const char* option, PixelSize size, Index least, Index greatest) {
  if (std::min(size.width, size.height) < least || std::max(size.width, size.height) > greatest) {
    reject("--{} is {}, but each side must be from {} to {}", option, text_of(size), least, greatest);
  }
}

namespace {

constexpr Index widest_window = 8192;
constexpr Index widest_block = 512;
constexpr Index most_bins = 256;  // OpenCV keeps a bin in a byte.
constexpr Index most_block_values = 16384;
constexpr Index most_values = Index{1} << 26;
constexpr Index most_column_sums = Index{1} << 22;

using hog::text_of;
std::string text_of(Index count) { return std::to_string(count); }
std::string text_of(double value) { return fmt::format("{:g}", value); }
std::string text_of(bool on) { return on ? "on" : "off"; }
std::string text_of(HogPreset preset) { return std::string(preset_words.at(std::size_t(preset))); }
std::string text_of(HogEdges edges) { return std::string(edges_words.at(std::size_t(edges))); }
std::string text_of(HogColour colour) { return std::string(colour_words.at(std::size_t(colour))); }

class Settler {
 public:
  Settler(const HogOptions& named, const HogOptions& stored, std::string model_name)
      : named_(named), stored_(stored), model_name_(std::move(model_name)) {}

  /// `usual` serves if neither the user nor the file says.
  template <class T>
  void take(std::optional<T> HogOptions::* member, const char* name, std::optional<std::type_identity_t<T>> usual,
            const char* origin = "default") {
    const std::optional<T>& named = named_.*member;
    const std::optional<T>& stored = stored_.*member;
    // Where a region's neighbours come from is the caller's choice at each use.
    if (named && stored && text_of(*named) != text_of(*stored) && !std::is_same_v<T, HogEdges>) {
      reject("{} was made with --{} {}, not {}", model_name_, name, text_of(*stored), text_of(*named));
    }
    const std::optional<T> value = named ? named : stored ? stored : usual;
    setup.options.*member = value;
    if (value) setup.facts.push_back({name, text_of(*value), named ? "given" : stored ? model_name_ : origin});
  }

  Setup setup;

 private:
  const HogOptions& named_;
  const HogOptions& stored_;
  std::string model_name_;
};

Index block_values(const HogOptions& setup) {
  return setup.block->width / setup.cell->width * (setup.block->height / setup.cell->height) * *setup.bins;
}

Index length_of(const HogOptions& setup, PixelSize window) {
  return ((window.width - setup.block->width) / setup.stride->width + 1) *
         ((window.height - setup.block->height) / setup.stride->height + 1) * block_values(setup);
}

void check_geometry(const HogOptions& setup) {
  const auto [window, block, stride, cell] = std::tuple(*setup.window, *setup.block, *setup.stride, *setup.cell);
  check_size("window", window, 1, widest_window);
  check_size("block", block, 1, widest_block);
  check_size("stride", stride, 1, widest_window);
  check_size("cell", cell, 1, widest_block);
  if (*setup.bins < 1 || *setup.bins > most_bins)
    reject("--bins is {}, but must be from 1 to {}", *setup.bins, most_bins);
  if (block.width % cell.width != 0 || block.height % cell.height != 0) {
    reject("the block of {} is not a whole number of {} cells", text_of(block), text_of(cell));
  }
  if (window.width < block.width || window.height < block.height || (window.width - block.width) % stride.width != 0 ||
      (window.height - block.height) % stride.height != 0) {
    reject("the window of {} is not the block of {} plus a whole number of {} strides", text_of(window), text_of(block),
           text_of(stride));
  }
  if (block_values(setup) > most_block_values) {
    reject("a block would have {} values; the limit is {}", block_values(setup), most_block_values);
  }
  if (length_of(setup, window) > most_values) {
    reject("a descriptor would have {} values; the limit is {}", length_of(setup, window), most_values);
  }
  if (block.height / stride.height * (block.height / cell.height) * *setup.bins * block.width > most_column_sums) {
    reject("blocks of {} with cells of {} overlap too much at a stride of {}; give a longer --stride", text_of(block),
           text_of(cell), text_of(stride));
  }
  for (const auto& [name, value] : {std::pair("sigma", *setup.sigma), {"clip", *setup.clip}}) {
    if (!(value > 0) || !std::isfinite(value)) reject("--{} is {}, but must be a positive number", name, value);
  }
}

void check_cuda_variant(const HogOptions& setup) {
  const Index cell = setup.cell->width;
  const PixelSize square{cell, cell};
  if ((cell != 4 && cell != 8) || setup.cell != square || setup.stride != square ||
      setup.block != PixelSize{2 * cell, 2 * cell}) {
    reject(
        "cv::cuda::HOG is sound only for square cells of 4 or 8 pixels, in blocks of 2x2 cells that are a cell apart; "
        "give --preset opencv for others");
  }
  if (*setup.signed_gradient) reject("cv::cuda::HOG has no signed gradients; give --preset opencv");
  if (setup.edges == HogEdges::image) reject("cv::cuda::HOG cannot see beyond a region; give --edges crop");
}

void check_length(const HogOptions& setup, const SvmModel& model, const std::string& name) {
  const Index length = length_of(setup, *setup.window);
  // A sparse file ends at its last value that is not zero, which is near the end.
  const auto fits = [&](Index values) {
    return model.length <= values &&
           values - model.length <= (model.sparse ? std::min(block_values(setup), values / 16) : 0);
  };
  if (fits(length)) return;
  std::string hint;
  for (Index side = setup.block->width; side <= widest_window && hint.empty(); side += setup.stride->width) {
    for (const PixelSize window : {PixelSize{side, side}, {side, 2 * side}}) {
      if (fits(length_of(setup, window))) hint = fmt::format("; --window {} would fit it", text_of(window));
    }
  }
  reject("{} takes descriptors of {} values, but a window of {} gives {}{}", name, model.length, text_of(*setup.window),
         length, hint);
}

std::string meaning_of(const SvmModel& model) {
  if (model.decision == SvmDecision::value) return "the predicted value";
  if (model.functions.size() > 1) return "the label";
  return fmt::format("positive means label {}, negative means {}", model.labels[0], model.labels[1]);
}

}  // namespace

Setup settle(const HogOptions& named, const SvmModel& model, const std::string& model_name) {
  const bool scores = !model.functions.empty();
  Settler settler(named, model.setup, model_name);
  const HogOptions& setup = settler.setup.options;
  if (scores && !named.preset && !model.setup.preset && !model.setup.window) {
    reject(
        "{} does not record how its descriptors were made, and a wrong guess gives wrong scores; give --preset "
        "opencv-cuda for cv::cuda::HOG, or --preset opencv with --gamma for cv::HOGDescriptor",
        model_name);
  }
  settler.take(&HogOptions::preset, "preset", HogPreset::opencv);
  const bool as_cuda = setup.preset == HogPreset::opencv_cuda;
  const bool is_free = !scores && !named.preset;
  const char* origin = as_cuda ? "preset" : "default";
  settler.take(&HogOptions::window, "window", PixelSize{64, 128});
  settler.take(&HogOptions::block, "block", PixelSize{16, 16});
  settler.take(&HogOptions::stride, "stride", PixelSize{8, 8});
  settler.take(&HogOptions::cell, "cell", PixelSize{8, 8});
  settler.take(&HogOptions::bins, "bins", 9);
  settler.take(&HogOptions::gamma, "gamma", as_cuda || is_free ? std::optional(true) : std::nullopt, origin);
  settler.take(&HogOptions::colour, "colour",
               as_cuda   ? HogColour::grey
               : is_free ? std::optional(HogColour::max_channel)
                         : std::nullopt,
               origin);
  settler.take(&HogOptions::edges, "edges", HogEdges::crop);
  settler.take(&HogOptions::signed_gradient, "signed-gradient", false);
  settler.take(&HogOptions::sigma, "sigma", (double(setup.block->width) + double(setup.block->height)) / 8);
  settler.take(&HogOptions::clip, "clip", 0.2);
  if (!setup.gamma) {
    reject(
        "--preset opencv needs --gamma: it is on for cv::HOGDescriptor(), and off for OpenCV 4's constructor that "
        "takes sizes");
  }
  check_geometry(setup);
  if (as_cuda) check_cuda_variant(setup);
  settler.setup.window_is_default = !named.window && !model.setup.window;
  settler.setup.warnings = model.warnings;
  if (scores) {
    check_length(setup, model, model_name);
    if (const Index length = length_of(setup, *setup.window); length != model.length) {
      settler.setup.warnings.push_back(
          fmt::format("{} has only {} of a descriptor's {} values; the rest are taken to have been 0 in training",
                      model_name, model.length, length));
    }
    settler.setup.facts.push_back({"model", model.format, model_name});
    if (!model.labels.empty())
      settler.setup.facts.push_back({"labels", fmt::format("{}", fmt::join(model.labels, ", ")), model_name});
    settler.setup.facts.push_back({"score", meaning_of(model), model_name});
  }
  return std::move(settler.setup);
}

}  // namespace raymill::hog
