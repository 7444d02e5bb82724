// Four threads score 256 x 256 regions of a cv::Mat with one object, as cv::cuda::HOG and cv::ml::SVM would.
// Usage: inspect MODEL IMAGE
#include <opencv2/core.hpp>
#include <raymill/hog.hpp>
#include <raymill/picture.hpp>

#include <cstdio>
#include <future>
#include <vector>

namespace {

constexpr int side = 256;
constexpr int step = 32;
constexpr int threads = 4;

/// Of any 8-bit matrix. Nothing is copied.
raymill::ImageView view_of(const cv::Mat& image) {
  CV_Assert(image.depth() == CV_8U);
  return {image.data, image.cols, image.rows, image.channels(), static_cast<raymill::Index>(image.step)};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: inspect MODEL IMAGE");
  const raymill::Hog hog(raymill::Engine(), {.preset = raymill::HogPreset::opencv_cuda, .window = {{side, side}}},
                         argv[1]);
  for (const raymill::Fact& fact : hog.facts()) std::fprintf(stderr, "%s: %s\n", fact.name.c_str(), fact.value.c_str());

  const raymill::Picture picture = raymill::read_picture(argv[2]);
  const cv::Mat image(int(picture.height), int(picture.width), CV_8UC(int(picture.channels)), picture.pixels.get());
  std::vector<cv::Rect> regions;
  for (int y = 0; y + side <= image.rows; y += step) {
    for (int x = 0; x + side <= image.cols; x += step) regions.emplace_back(x, y, side, side);
  }

  std::vector<raymill::Score> scores(regions.size());
  std::vector<std::future<void>> workers(threads);
  for (int thread = 0; thread < threads; ++thread) {
    workers[thread] = std::async(std::launch::async, [&, thread] {
      for (std::size_t at = thread; at < regions.size(); at += threads) {
        const cv::Rect& rect = regions[at];
        scores[at] = hog.score(view_of(image), {{rect.x, rect.y, rect.width, rect.height}});
      }
    });
  }
  for (std::future<void>& worker : workers) worker.get();

  std::puts("x,y,score,label");
  for (std::size_t at = 0; at < regions.size(); ++at) {
    std::printf("%d,%d,%.6f,%g\n", regions[at].x, regions[at].y, scores[at].score, scores[at].label);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
