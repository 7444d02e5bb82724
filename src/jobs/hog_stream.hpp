// What the four HOG jobs share: images decoded on all cores within the budget, and the report.
#pragma once

#include "engine/runner.hpp"
#include "io/write/staging.hpp"
#include "jobs/hog_worklist.hpp"
#include "raymill/picture.hpp"

namespace raymill {

class HogStream {
 public:
  /// One image, on the thread that decoded it.
  using ImageWork = std::function<void(Index image, const Picture&, const Control&)>;

  /// Some checked regions of one image, and their places in the list's rows.
  using RegionWork =
      std::function<void(const ImageView&, std::span<const ImageRegion>, std::span<const Index> rows, const Control&)>;

  HogStream(Worklist list, const Engine& engine, const HogOptions& options, const std::filesystem::path& model,
            const RunOptions& run, const Control& control);

  [[nodiscard]] const Hog& hog() const { return hog_; }
  [[nodiscard]] const Worklist& list() const { return list_; }
  HogReport& report() { return report_; }
  Runner& runner() { return runner_; }

  /// Throws if the output may not be written, or would replace an input.
  [[nodiscard]] Destination checked(Destination destination) const;

  /// `work` needs `extra_bytes` for each pixel.
  void each_image(std::string_view pass, Index extra_bytes, const ImageWork& work);

  /// In runs of at most `longest`, for each of which `work` needs `region_bytes`.
  void each_region(std::string_view pass, Index longest, Index region_bytes, const RegionWork& work);

  /// Unless the job was cancelled.
  HogReport publish(std::initializer_list<Staging*> outputs, const std::filesystem::path& name);

 private:
  using Task =
      std::function<void(Index image, const Picture&, const Control&, const std::function<void(double)>& advance)>;

  void stream(const Progress& goal, const std::function<Index(Index image, Index pixels)>& extra_bytes,
              const Task& task);
  std::vector<ImageRegion> checked_regions(Index image, const ImageView& view);
  void count_resized();
  void warn(const std::string& warning);

  Stopwatch watch_;
  Worklist list_;
  std::filesystem::path model_;
  bool overwrite_;
  const Control& control_;
  Runner runner_;
  Hog hog_;
  HogReport report_;
};

}  // namespace raymill
