// HOG on images in memory, and its jobs on files.
#include <nanobind/ndarray.h>

#include "binding.hpp"
#include "raymill/hog_jobs.hpp"
#include "raymill/picture.hpp"

namespace raymill::python {
namespace {

using Paths = std::vector<std::filesystem::path>;

/// Stacks of images as (image, row, column x channel), each with its number of channels.
using Stacks = std::vector<std::pair<const HeldArray*, Index>>;

/// Rows of x, y, width, height and image.
using Regions = std::optional<nb::ndarray<const Index, nb::shape<-1, 5>, nb::c_contig, nb::device::cpu>>;

std::vector<ImageView> images_of(const Stacks& stacks) {
  std::vector<ImageView> images;
  for (const auto& [held, channels] : stacks) {
    const Array& stack = held->array;
    for (Index at = 0; at < stack.shape[0]; ++at) {
      images.push_back({static_cast<const std::uint8_t*>(stack.data) + at * stack.strides[0], stack.shape[2] / channels,
                        stack.shape[1], channels, stack.strides[1], stack.gpu, stack.stream});
    }
  }
  return images;
}

/// Without rows, each whole image.
std::vector<ImageRegion> regions_of(const Regions& rows, const std::vector<ImageView>& images) {
  std::vector<ImageRegion> regions(rows ? rows->shape(0) : images.size());
  for (Index at = 0; at < std::ssize(regions); ++at) {
    const Index* row = rows ? &(*rows)(at, 0) : nullptr;
    regions[at] = row != nullptr ? ImageRegion{row[0], row[1], row[2], row[3], row[4]}
                                 : ImageRegion{0, 0, images[at].width, images[at].height, at};
  }
  return regions;
}

void describe(const Hog& hog, const Stacks& stacks, const Regions& rows, const HeldArray& descriptors,
              const Watch& watch) {
  const std::vector<ImageView> images = images_of(stacks);
  without_gil([&] { hog.describe(images, regions_of(rows, images), descriptors.array, watch.control); });
}

nb::bytes score(const Hog& hog, const Stacks& stacks, const Regions& rows, const Watch& watch) {
  const std::vector<ImageView> images = images_of(stacks);
  const auto scores = without_gil([&] { return hog.score(images, regions_of(rows, images), watch.control); });
  return nb::bytes(scores.data(), scores.size() * sizeof(Score));
}

nb::bytes detect(const Hog& hog, const Stacks& stacks, const DetectOptions& options, const Watch& watch) {
  const ImageView image = images_of(stacks).at(0);
  const auto found = without_gil([&] { return hog.detect(image, options, watch.control); });
  return nb::bytes(found.data(), found.size() * sizeof(Detection));
}

nb::object picture_in(const std::filesystem::path& path) {
  auto picture = without_gil([&] { return std::make_unique<Picture>(read_picture(path)); });
  const std::array shape{std::size_t(picture->height), std::size_t(picture->width), std::size_t(picture->channels)};
  std::uint8_t* pixels = picture->pixels.get();
  const nb::capsule owner(picture.release(), [](void* held) noexcept { delete static_cast<Picture*>(held); });
  return nb::ndarray<nb::numpy, std::uint8_t>(pixels, shape[2] == 1 ? 2 : 3, shape.data(), owner).cast();
}

Paths& images_in(HogDetectJob& job) { return job.images; }
Paths& images_in(auto& job) { return job.input.images; }

/// A job's `run` takes its lists of files, which its options cannot hold: images, positives and negatives.
template <class Job>
void bind_file_job(nb::module_& module, const char* name,
                   HogReport (*work)(const Engine&, const Job&, const Control&)) {
  bind_job<Job>(module, name)
      .def("run", [work](Job job, const Engine& engine, const std::array<Paths, 3>& files, const Watch& watch) {
        images_in(job) = files[0];
        if constexpr (std::is_same_v<Job, HogTrainJob>) {
          job.positives = files[1];
          job.negatives = files[2];
        }
        return without_gil([&] { return work(engine, job, watch.control); });
      });
}

}  // namespace

void bind_hog(nb::module_& module) {
  bind_job<HogOptions>(module, "HogOptions");
  bind_job<DetectOptions>(module, "DetectOptions");
  bind_report<HogReport>(module, "HogReport");
  bind_file_job(module, "HogDescribeJob", describe_images);
  bind_file_job(module, "HogScoreJob", score_images);
  bind_file_job(module, "HogDetectJob", detect_objects);
  bind_file_job(module, "HogTrainJob", train_model);
  module.def("read_picture", picture_in);

  nb::class_<Hog>(module, "Hog")
      .def("__init__",
           [](Hog* self, const Engine& engine, const HogScoreJob& job) {
             without_gil([&] { new (self) Hog(engine, job.hog, job.model, job.run); });
           })
      .def("length", &Hog::length)
      .def("devices", &Hog::devices)
      .def("setup", [](const Hog& hog) { return to_json(hog.setup()); })
      .def("facts", [](const Hog& hog) { return facts_of(hog.facts()); })
      .def("warnings", [](const Hog& hog) { return texts_of(hog.warnings()); })
      .def("describe", describe, nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("score", score, nb::arg(), nb::arg().none(), nb::arg())
      .def("detect", detect);
}

}  // namespace raymill::python
