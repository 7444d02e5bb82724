// The class `Hog`: checks a call, turns it into patches, and reads the answers off their sums.
#include "raymill/hog.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/view.hpp"
#include "device/cuda/callers_stream.hpp"
#include "hog/grouping.hpp"
#include "hog/pyramid.hpp"
#include "hog/setup.hpp"
#include "io/svm/models.hpp"
#include "jobs/hog_dispatch.hpp"

namespace raymill {
namespace {

using hog::text_of;
using Task = HogDispatch::Task;

constexpr Index widest_image = 1'000'000;  // Positions in 256ths of a pixel then fit in 32 bits.
constexpr Index longest_step = 8192;
constexpr Index most_levels = 1000;
constexpr Index bytes_per_hit = 160;  // While its list grows and is grouped.
constexpr Index most_hit_bytes = 4'000'000 * bytes_per_hit;

ImageRegion whole_of(const ImageView& image) { return {0, 0, image.width, image.height}; }

/// With `neighbours`, the patch takes in the pixel beyond each end, where the image has one.
hog::PatchSide side_of(Range region, Index image, Index window, int blocks, bool neighbours) {
  if (!neighbours) return {int(region.begin), int(region.size()), int(window), 0, blocks};
  const Range grown = intersect(Range{region.begin - 1, region.end + 1}, {0, image});
  return {int(grown.begin), int(grown.size()), int(grown.size()), int(region.begin - grown.begin), blocks};
}

void check_search(const DetectOptions& options) {
  hog::check_size("step", *options.step, 1, longest_step);
  hog::check_size("padding", options.padding, 0, longest_step);
  if (!(options.scale >= 1) || std::isinf(options.scale)) reject("--scale is {}, but must be 1 or more", options.scale);
  if (*options.levels < 1 || *options.levels > most_levels) {
    reject("--levels is {}, but must be from 1 to {}", *options.levels, most_levels);
  }
  if (options.group_threshold < 0) reject("--group-threshold is {}, but must be 0 or more", options.group_threshold);
  if (std::isnan(options.threshold)) reject("--threshold is not a number");
}

}  // namespace

class Hog::State {
 public:
  State(const Engine& engine, const HogOptions& options, const std::filesystem::path& path, const RunOptions& run)
      : model(path.empty() ? SvmModel{} : read_svm_model(path)),
        model_name(path.string()),
        setup(hog::settle(options, model, model_name)),
        plan(hog::make_plan(setup.options, model)),
        dispatch(engine, plan, run),
        warnings(setup.warnings),
        most_hits(std::min(run.memory.value_or(most_hit_bytes), most_hit_bytes) / bytes_per_hit) {
    model.vectors = std::vector<float>();  // The plan has them now.
    warnings.insert(warnings.end(), dispatch.warnings().begin(), dispatch.warnings().end());
  }

  void check(const ImageView& image) const {
    if (image.data == nullptr || std::min(image.width, image.height) < 1) reject("the image is empty");
    if (std::max(image.width, image.height) > widest_image) {
      reject("the image is {}x{}; the limit is {} pixels a side", image.width, image.height, widest_image);
    }
    if (image.channels != 1 && image.channels != 3 && image.channels != 4) {
      reject("the image has {} channels, but must be grey, BGR or BGRA", image.channels);
    }
    if (image.height > 1 && std::abs(image.row_stride) < image.width * image.channels) {
      reject("the image's rows take {} bytes, but its stride is {}", image.width * image.channels, image.row_stride);
    }
    if (image.channels > 1 && !setup.options.colour) {
      reject(
          "the image has colour, so give --colour: grey if the descriptors were made after cvtColor, or max-channel if "
          "they were made from colour images");
    }
  }

  void check(const ImageView& image, const ImageRegion& region) const {
    const auto [x, y, width, height, number] = region;
    if (width < 1 || height < 1) reject("the region of {}x{} is empty", width, height);
    if (x < 0 || y < 0 || width > image.width - x || height > image.height - y) {
      reject("the region of {}x{} at ({}, {}) lies outside its image of {}x{}", width, height, x, y, image.width,
             image.height);
    }
    if (width >= height) check_window_is_known();
  }

  /// A window and its transpose have one length, so only a tall region shows that the default suits a model.
  void check_window_is_known() const {
    if (setup.window_is_default && plan.functions() > 0) {
      reject("{} does not record its window, and a wide one has the length of {}; give the model's --window",
             model_name, text_of(*setup.options.window));
    }
  }

  void check_model() const {
    if (model_name.empty()) reject("scores need a --model");
    if (plan.functions() == 0) reject("{} holds a set-up but no detector", model_name);
  }

  [[nodiscard]] std::vector<hog::Patch> patches_of(std::span<const ImageView> images,
                                                   std::span<const ImageRegion> regions) const {
    check_each(images, "image", [&](const ImageView& image) {
      check(image);
      if (image.gpu != images.front().gpu) reject("a call's images must all lie on the host, or all on one GPU");
    });
    const PixelSize window = *setup.options.window;
    std::vector<hog::Patch> patches;
    patches.reserve(regions.size());
    check_each(regions, "region", [&](const ImageRegion& region) {
      const auto [x, y, width, height, number] = region;
      if (number < 0 || number >= std::ssize(images)) reject("there is no image {} among {}", number, images.size());
      const ImageView& image = images[number];
      check(image, region);
      const bool neighbours = setup.options.edges == HogEdges::image && PixelSize{width, height} == window;
      patches.push_back({image.data, image.row_stride, int(image.channels),
                         side_of({x, x + width}, image.width, window.width, plan.columns, neighbours),
                         side_of({y, y + height}, image.height, window.height, plan.rows, neighbours)});
    });
    return patches;
  }

  /// 1 if the object scores positive, and -1 if it scores negative.
  [[nodiscard]] double sign_of_object(std::optional<double> object) const {
    check_model();
    if (!plan.is_linear() || plan.functions() != 1) {
      reject("detection needs a linear model of two classes, which {} is not", model_name);
    }
    if (model.decision == SvmDecision::value) return 1;
    const double label = object.value_or(std::ranges::max(model.labels));
    if (label != model.labels[0] && label != model.labels[1]) {
      reject("--object is {}, but the labels of {} are {} and {}", label, model_name, model.labels[0], model.labels[1]);
    }
    return label == model.labels[0] ? 1 : -1;
  }

  SvmModel model;
  const std::string model_name;
  const hog::Setup setup;
  const hog::Plan plan;
  HogDispatch dispatch;
  std::vector<std::string> warnings;
  const Index most_hits;

 private:
  /// Among several, the error names the item.
  template <class T, class Check>
  static void check_each(std::span<const T> items, const char* kind, const Check& check_one) {
    for (const T& item : items) {
      try {
        check_one(item);
      } catch (const InputError& error) {
        if (items.size() == 1) throw;
        reject("{} {}: {}", kind, &item - items.data(), error.what());
      }
    }
  }
};

Hog::Hog(const Engine& engine, const HogOptions& options, const std::filesystem::path& model, const RunOptions& run)
    : state_(std::make_shared<State>(engine, options, model, run)) {}

const HogOptions& Hog::setup() const { return state_->setup.options; }
Index Hog::length() const { return state_->plan.length(); }
const std::vector<Fact>& Hog::facts() const { return state_->setup.facts; }
const std::vector<std::string>& Hog::warnings() const { return state_->warnings; }
std::vector<std::string> Hog::devices() const { return state_->dispatch.devices(); }

void Hog::check(const ImageView& image, const ImageRegion& region) const {
  state_->check(image);
  state_->check(image, region);
}

void Hog::describe(std::span<const ImageView> images, std::span<const ImageRegion> regions, const Array& descriptors,
                   const Control& control) const {
  const std::vector<hog::Patch> patches = state_->patches_of(images, regions);
  if (patches.empty()) return;
  const Shape shape{1, std::ssize(regions), length()};
  if (descriptors.data == nullptr || descriptors.type != DataType::float32 || descriptors.shape != shape ||
      descriptors.strides[2] != 1 || (shape[1] > 1 && descriptors.strides[1] < length())) {
    reject("the descriptors must be {} of float32 with contiguous rows, but are {} of {}", shape_text(shape),
           shape_text(descriptors.shape), name_of(descriptors.type));
  }
  if (descriptors.gpu != on_host && descriptors.gpu != images.front().gpu) {
    reject("the descriptors must lie on the host or on the images' GPU");
  }
  cuda::settle_callers_stream(descriptors.gpu, descriptors.stream);
  state_->dispatch.run(Task::describe, images, patches, control,
                       [&](hog::Worker& worker, const hog::Patches& batch, Index first, const std::stop_token&) {
                         const Range rows{first, first + std::ssize(batch.all)};
                         worker.describe(batch, crop(descriptors, {Range{0, 1}, rows, {0, shape[2]}}));
                       });
}

std::vector<Score> Hog::score(std::span<const ImageView> images, std::span<const ImageRegion> regions,
                              const Control& control) const {
  state_->check_model();
  const std::size_t functions = state_->plan.functions();
  std::vector<Score> scores(regions.size());
  state_->dispatch.run(Task::evaluate, images, state_->patches_of(images, regions), control,
                       [&](hog::Worker& worker, const hog::Patches& batch, Index first, const std::stop_token&) {
                         std::vector<double> sums(batch.all.size() * functions);
                         worker.evaluate(batch, sums);
                         for (std::size_t row = 0; row < batch.all.size(); ++row) {
                           scores[first + row] = hog::decide(state_->model, {&sums[row * functions], functions});
                         }
                       });
  return scores;
}

std::vector<float> Hog::describe(const ImageView& image, const std::optional<ImageRegion>& region) const {
  const ImageRegion only = region.value_or(whole_of(image));
  std::vector<float> descriptor(length());
  describe({&image, 1}, {&only, 1}, {.data = descriptor.data(), .shape = {1, 1, length()}});
  return descriptor;
}

Score Hog::score(const ImageView& image, const std::optional<ImageRegion>& region) const {
  const ImageRegion only = region.value_or(whole_of(image));
  return score({&image, 1}, {&only, 1}).front();
}

std::vector<Detection> Hog::detect(const ImageView& image, const DetectOptions& options, const Control& control) const {
  const double sign = state_->sign_of_object(options.object);
  const double rho = state_->plan.rho.front();
  DetectOptions search = options;
  search.step = options.step.value_or(*setup().stride);
  search.levels = options.levels.value_or(state_->model.levels.value_or(64));
  check_search(search);
  state_->check_window_is_known();
  state_->check(image);
  const PixelSize window = *setup().window;
  if (image.width < window.width || image.height < window.height) {
    reject("the image of {}x{} does not hold the window of {}", image.width, image.height, text_of(window));
  }

  const hog::Pyramid pyramid(state_->plan, image, window, search);
  std::mutex mutex;
  std::vector<Detection> found;
  state_->dispatch.run(Task::search, {&image, 1}, pyramid.patches(), control,
                       [&](hog::Worker& worker, const hog::Patches& batch, Index first, const std::stop_token& stop) {
                         std::vector<hog::Hit> hits = worker.search(batch, {sign, search.threshold + sign * rho}, stop);
                         const std::scoped_lock lock(mutex);
                         for (hog::Hit& hit : hits) {
                           if (std::ssize(found) == state_->most_hits)
                             reject("over {} windows are hits; raise --threshold", found.size());
                           hit.patch += int(first);
                           if (const auto box = pyramid.box_of(hit)) found.push_back({*box, sign * (hit.sum - rho)});
                         }
                       });
  return hog::group_and_clip(std::move(found), search.group_threshold, {image.width, image.height}, control.stop);
}

}  // namespace raymill
