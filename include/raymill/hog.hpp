// Histograms of oriented gradients as OpenCV makes them, and their scores under a support vector machine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "raymill/engine.hpp"

namespace raymill {

struct PixelSize {
  Index width = 0;
  Index height = 0;

  bool operator==(const PixelSize&) const = default;
};

/// Whose arithmetic to follow: `cv::HOGDescriptor`'s or `cv::cuda::HOG`'s.
enum class HogPreset : std::uint8_t { opencv, opencv_cuda };

/// Whether gradients at a region's edge see only the region, or its neighbours in the image too.
enum class HogEdges : std::uint8_t { crop, image };

/// Whether a colour image is made grey first, or each pixel takes its steepest channel. `grey_14bit` rounds as OpenCV
/// did until 2018.
enum class HogColour : std::uint8_t { grey, max_channel, grey_14bit };

/// A member that is unset comes from the model's file, or else from the preset. Scoring guesses nothing that could
/// change a score: if neither settles the preset, the gamma or a colour image's handling, that is an error.
struct HogOptions {
  std::optional<HogPreset> preset;
  std::optional<PixelSize> window;  ///< 64 x 128.
  std::optional<PixelSize> block;   ///< 16 x 16.
  std::optional<PixelSize> stride;  ///< Between blocks: 8 x 8.
  std::optional<PixelSize> cell;    ///< 8 x 8.
  std::optional<Index> bins;        ///< 9.
  std::optional<bool> gamma;        ///< Take each pixel's square root.
  std::optional<HogEdges> edges;    ///< `crop`.
  std::optional<HogColour> colour;
  std::optional<bool> signed_gradient;  ///< The bins span 360 degrees rather than 180.
  std::optional<double> sigma;          ///< Of a block's Gaussian: an eighth of its width plus height.
  std::optional<double> clip;           ///< Of L2-Hys: 0.2.

  bool operator==(const HogOptions&) const = default;
};

/// Eight-bit pixels that someone else owns.
struct ImageView {
  const std::uint8_t* data = nullptr;
  Index width = 0;
  Index height = 0;
  Index channels = 1;                   ///< 1 for grey, 3 for BGR, 4 for BGRA.
  Index row_stride = width * channels;  ///< In bytes.
  int gpu = on_host;                    ///< The CUDA device that holds the pixels.
  void* stream = nullptr;               ///< The `cudaStream_t` whose work must end before they are used.
};

/// It is resized to the window if their sizes differ, and then has no neighbours.
struct ImageRegion {
  Index x = 0;
  Index y = 0;
  Index width = 0;
  Index height = 0;
  Index image = 0;  ///< Its place in a call's images.

  bool operator==(const ImageRegion&) const = default;
};

struct Score {
  double score = 0;  ///< As the model's own library gives it. With over two classes, that is the label.
  double label = 0;  ///< For regression, the score again.

  bool operator==(const Score&) const = default;
};

struct DetectOptions {
  double threshold = 0;           ///< The least score of a hit.
  std::optional<PixelSize> step;  ///< Between windows. Unset: the blocks' stride.
  PixelSize padding;              ///< Mirrored round each level.
  double scale = 1.05;            ///< From each level to the next.
  std::optional<Index> levels;    ///< At most. Unset: what the model's file says, or 64.
  Index group_threshold = 2;      ///< A group needs more hits than this. 0 keeps every hit as it is.
  std::optional<double> object;   ///< The label to look for. Unset: the greater of the two.
};

struct Detection {
  ImageRegion box;
  double score = 0;  ///< Higher is more like the object, whichever sign the model gives it.

  bool operator==(const Detection&) const = default;
};

/// One set-up and, for scores, one model. Any number of threads may share it, and copies are cheap.
class Hog {
 public:
  /// `model` is an OpenCV SVM or HOGDescriptor file, or a LIBSVM or LIBLINEAR model. Without one it only describes.
  Hog(const Engine& engine, const HogOptions& options, const std::filesystem::path& model = {},
      const RunOptions& run = {});

  /// With every member set, but for a `colour` that nothing settles.
  [[nodiscard]] const HogOptions& setup() const;

  /// The values in a descriptor.
  [[nodiscard]] Index length() const;

  /// Throws the `InputError` that a call would if the region does not suit the image.
  void check(const ImageView& image, const ImageRegion& region) const;

  /// The set-up, the model, and which label a positive score means.
  [[nodiscard]] const std::vector<Fact>& facts() const;
  [[nodiscard]] const std::vector<std::string>& warnings() const;
  [[nodiscard]] std::vector<std::string> devices() const;

  /// `descriptors` is float32, 1 x regions x `length()`, on the host or on the images' GPU.
  void describe(std::span<const ImageView> images, std::span<const ImageRegion> regions, const Array& descriptors,
                const Control& control = {}) const;
  [[nodiscard]] std::vector<Score> score(std::span<const ImageView> images, std::span<const ImageRegion> regions,
                                         const Control& control = {}) const;

  /// One region, or with none the whole image.
  [[nodiscard]] std::vector<float> describe(const ImageView& image,
                                            const std::optional<ImageRegion>& region = {}) const;
  [[nodiscard]] Score score(const ImageView& image, const std::optional<ImageRegion>& region = {}) const;

  /// As `detectMultiScale`, with a linear model of two classes. The best comes first.
  [[nodiscard]] std::vector<Detection> detect(const ImageView& image, const DetectOptions& options = {},
                                              const Control& control = {}) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace raymill
