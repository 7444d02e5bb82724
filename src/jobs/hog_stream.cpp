#include "jobs/hog_stream.hpp"

#include <atomic>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/cpu/cpu_device.hpp"
#include "engine/crew.hpp"
#include "engine/ledger.hpp"
#include "io/pictures/pictures.hpp"
#include "jobs/list_memory.hpp"

namespace raymill {
namespace {

/// Apart from the host's account, which a `Hog` may wait for while a picture is held.
constexpr const char* picture_memory = "pictures";

bool is_resized(const ImageRegion& region, const PixelSize& window) {
  return PixelSize{region.width, region.height} != window;
}

}  // namespace

HogStream::HogStream(Worklist list, const Engine& engine, const HogOptions& options, const std::filesystem::path& model,
                     const RunOptions& run, const Control& control)
    : list_(std::move(list)),
      model_(model),
      overwrite_(run.overwrite),
      control_(control),
      runner_(run, control, "."),
      hog_(engine, options, model, run),
      report_{
          .images = std::ssize(list_.images), .length = hog_.length(), .setup = hog_.setup(), .facts = hog_.facts()} {
  // An image's list of rows may have doubled as it grew.
  Index bytes =
      std::ssize(list_.rows) * Index{sizeof(RegionRow) + 2 * sizeof(Index) + sizeof(ImageRegion) + sizeof(Score)};
  for (const WorkImage& image : list_.images) bytes += bytes_per_image + bytes_of_name(image.file);
  runner_.set_aside(bytes + bytes_of_names(list_.unused), "the lists of regions and images");
  for (const std::string& warning : hog_.warnings()) warn(warning);
  if (!list_.unused.empty()) {
    warn(fmt::format("{} has no row for {} of the images given, such as {}", list_.table.string(), list_.unused.size(),
                     list_.unused.front().string()));
  }
}

Destination HogStream::checked(Destination destination) const {
  std::vector<std::filesystem::path> inputs = list_.unused;
  inputs.insert(inputs.end(), {list_.table, model_});
  for (const WorkImage& image : list_.images) inputs.push_back(image.file);
  check_destination(destination, overwrite_, inputs);
  return destination;
}

void HogStream::stream(const Progress& goal, const std::function<Index(Index, Index)>& extra_bytes, const Task& task) {
  Crew crew(control_, goal);
  const Control quiet{.stop = crew.stop_token()};
  const Index budget = runner_.spare_memory();
  // Two more than the cores, so that those still decode while some threads wait for a GPU or a disk.
  const int threads = static_cast<int>(std::min<Index>(report_.images, cpu::thread_count() + 2));
  const auto advance = [&](double done) {
    crew.advance(done / goal.total);
    crew.check();
  };
  const auto take = [&](Index image) {
    const std::filesystem::path& file = list_.images[image].file;
    std::optional<Reservation> memory;
    const auto admit = [&](const Picture& empty, Index decoding_bytes) {
      const Index pixels = empty.width * empty.height;
      const Index bytes = std::max(decoding_bytes, pixels * empty.channels + extra_bytes(image, pixels));
      if (bytes > budget) {
        reject("{} is {}x{} and needs {} of host memory, but this job has {} for it; raise --memory", file.string(),
               empty.width, empty.height, bytes_text(bytes), bytes_text(budget));
      }
      memory.emplace(std::map<std::string, Need>{{picture_memory, {bytes, budget}}}, quiet.stop);
    };
    Picture picture;
    runner_.clock().time("decoding", threads, 0, [&] { picture = read_picture(file, admit); });
    runner_.clock().time(goal.pass, threads, 0, [&] { task(image, picture, quiet, advance); });
  };
  std::atomic<Index> next = 0;
  crew.run_together(threads, [&](int /*thread*/) {
    for (Index image = next++; image < report_.images; image = next++) {
      crew.check();
      take(image);
    }
  });
  crew.report_end();
}

void HogStream::each_image(std::string_view pass, Index extra_bytes, const ImageWork& work) {
  if (control_.on_plan) control_.on_plan(fmt::format("{} in {}", pass, counted(report_.images, "image")));
  stream(
      {pass, "images", 0, double(report_.images)}, [=](Index /*image*/, Index pixels) { return extra_bytes * pixels; },
      [&](Index image, const Picture& picture, const Control& control, const auto& advance) {
        work(image, picture, control);
        advance(1);
      });
}

std::vector<ImageRegion> HogStream::checked_regions(Index image, const ImageView& view) {
  std::vector<ImageRegion> regions;
  regions.reserve(list_.images[image].rows.size());
  for (const Index at : list_.images[image].rows) {
    RegionRow& row = list_.rows[at];
    if (row.line == 0) row.region = {0, 0, view.width, view.height, image};
    regions.emplace_back(row.region).image = 0;
    try {
      hog_.check(view, regions.back());
    } catch (const InputError& error) {
      const std::string place = row.line == 0 ? "" : fmt::format("{}, line {}: ", list_.table.string(), row.line);
      reject("{}{}: {}", place, list_.images[image].file.string(), error.what());
    }
  }
  return regions;
}

void HogStream::each_region(std::string_view pass, Index longest, Index region_bytes, const RegionWork& work) {
  report_.regions = std::ssize(list_.rows);
  if (control_.on_plan) {
    control_.on_plan(
        fmt::format("{} {} of {}", pass, counted(report_.regions, "region"), counted(report_.images, "image")));
  }
  const auto extra_bytes = [&](Index image, Index /*pixels*/) {
    return std::min(longest, std::ssize(list_.images[image].rows)) * region_bytes;
  };
  stream({pass, "regions", 0, double(report_.regions)}, extra_bytes,
         [&](Index image, const Picture& picture, const Control& control, const auto& advance) {
           const std::vector<ImageRegion> regions = checked_regions(image, picture.view());
           for (const Range& run : runs_of({0, std::ssize(regions)}, longest)) {
             work(picture.view(), std::span(regions).subspan(run.begin, run.size()),
                  std::span(list_.images[image].rows).subspan(run.begin, run.size()), control);
             advance(run.size());
           }
         });
  count_resized();
}

/// A table states its sizes, but a whole image's may surprise.
void HogStream::count_resized() {
  const PixelSize window = *hog_.setup().window;
  const RegionRow* example = nullptr;
  Index whole_images = 0;
  for (const RegionRow& row : list_.rows) {
    if (!is_resized(row.region, window)) continue;
    ++report_.resized_regions;
    if (row.line == 0 && whole_images++ == 0) example = &row;
  }
  if (example == nullptr) return;
  warn(fmt::format("resized {} to the window of {}x{}, such as {}, which is {}x{}",
                   counted(whole_images, "whole image"), window.width, window.height,
                   list_.images[example->region.image].file.string(), example->region.width, example->region.height));
}

HogReport HogStream::publish(std::initializer_list<Staging*> outputs, const std::filesystem::path& name) {
  if (control_.stop.stop_requested()) throw Cancelled();
  for (Staging* output : outputs) {
    if (output != nullptr) output->prepare();
  }
  for (Staging* output : outputs) {
    if (output != nullptr) output->publish();
  }
  report_.output = name;
  report_.devices = hog_.devices();
  report_.stages = runner_.clock().stages();
  report_.seconds = watch_.seconds();
  return std::move(report_);
}

void HogStream::warn(const std::string& warning) {
  report_.warnings.push_back(warning);
  if (control_.on_warning) control_.on_warning(warning);
}

}  // namespace raymill
