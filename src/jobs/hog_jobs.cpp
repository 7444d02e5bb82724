// The four HOG jobs: what each does with an image, and what it writes.
#include "raymill/hog_jobs.hpp"

#include <atomic>
#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "io/csv.hpp"
#include "io/npy.hpp"
#include "io/pictures/annotate.hpp"
#include "io/png.hpp"
#include "io/read/listing.hpp"
#include "io/svm/training.hpp"
#include "jobs/hog_stream.hpp"
#include "simulate/common.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

constexpr Index row_bytes = 64;  ///< About, in a table.

void require_output(const fs::path& output, std::string_view extension) {
  if (output.empty()) reject("no output is named; add -o FILE{}", extension);
  if (extension_of(output) != extension)
    reject("cannot write {}; the output must be a {} file", output.string(), extension);
}

void require_model(const fs::path& model) {
  if (model.empty()) reject("no model is named; add --model FILE");
}

/// The cells from `image` to `score`. Scores are sums of float32 values, and get that type's digits.
std::string cells_of(const std::string& image_cell, const ImageRegion& box, double score) {
  return fmt::format("{},{},{},{},{},{:.9g}", image_cell, box.x, box.y, box.width, box.height, score);
}

/// Writes numbered pieces of text in their order, from any thread, holding only those that come early.
class OrderedFile {
 public:
  OrderedFile(const fs::path& path, std::string heading) : file_(File::create(path)), unwritten_(std::move(heading)) {}

  void put(Index number, std::string text) {
    constexpr std::size_t block_bytes = 1 << 20;
    const std::scoped_lock lock(mutex_);
    early_.emplace(number, std::move(text));
    for (; early_.contains(next_); ++next_) unwritten_ += early_.extract(next_).mapped();
    if (unwritten_.size() >= block_bytes) flush();
  }

  void close() {
    flush();
    file_.close();
  }

 private:
  void flush() {
    file_.write(size_, unwritten_);
    size_ += std::ssize(unwritten_);
    unwritten_.clear();
  }

  std::mutex mutex_;
  File file_;
  std::string unwritten_;
  std::map<Index, std::string> early_;
  Index next_ = 0;
  Index size_ = 0;
};

/// Shows each descriptor to `take`, with its row.
void describe_each(HogStream& stream, const std::function<void(Index row, std::span<const float>)>& take) {
  const Index length = stream.hog().length();
  const Index bytes = length * Index{sizeof(float)};
  const Index run_bytes = std::min<Index>(64 << 20, stream.runner().spare_memory() / 4);
  const auto describe = [&](const ImageView& image, auto regions, auto rows, const Control& control) {
    const auto values = std::make_unique_for_overwrite<float[]>(regions.size() * length);
    stream.hog().describe({&image, 1}, regions, {.data = values.get(), .shape = {1, std::ssize(regions), length}},
                          control);
    for (Index at = 0; at < std::ssize(rows); ++at) take(rows[at], std::span(&values[at * length], length));
  };
  stream.each_region("describing", std::max<Index>(run_bytes / bytes, 1), bytes, describe);
}

/// One file, or in a folder a file with each image's name.
Destination pictures_destination(const fs::path& place, const std::vector<WorkImage>& images) {
  if (extension_of(place) == ".png") {
    if (images.size() == 1) return file_destination(place, 0);
    reject("--picture names one file, but there are {} images; name a folder", images.size());
  }
  if (std::error_code absent; place.has_extension() && !fs::is_directory(place, absent))
    reject("--picture must name a .png file, or a folder without an extension");
  std::map<std::string, const WorkImage*> owners;
  std::vector<std::string> names;
  for (const WorkImage& image : images) {
    names.push_back(image.file.stem().string() + ".png");
    if (const auto [owner, is_new] = owners.emplace(names.back(), &image); !is_new) {
      reject("the pictures of {} and {} would both be {}", owner->second->name, image.name,
             (place / names.back()).string());
    }
  }
  Destination destination = file_destination(place / names.front(), 0);
  destination.files = std::move(names);
  return destination;
}

/// Detection turns the model's sign so that the object is positive.
Fact object_fact(const DetectOptions& detect) {
  if (detect.object) return {"score", fmt::format("positive means label {}", *detect.object), "--object"};
  return {"score", "positive means the object, which has the greater label", "default"};
}

Worklist examples_of(const HogTrainJob& job) {
  Worklist list;
  if (!job.input.regions.empty()) {
    list.add_table(job.input, true);
  } else if (!job.input.images.empty()) {
    reject("{} has no label; give --regions with a label column, or put it after --positives or --negatives",
           job.input.images.front().string());
  }
  list.add_whole(job.positives, 1);
  list.add_whole(job.negatives, -1);
  if (list.rows.empty()) reject("no examples are named; give --positives and --negatives, or --regions with labels");
  return list;
}

/// Refuses a single kind before any image is read.
Fact examples_fact(std::span<const double> labels) {
  std::map<double, Index> counts;
  for (const double label : labels) ++counts[label];
  if (counts.size() < 2) reject("every example has the label {}, and training needs at least two kinds", labels[0]);
  std::string text;
  for (const auto& [label, count] : counts)
    text += fmt::format("{}{} of label {}", text.empty() ? "" : ", ", count, label);
  return {"examples", text};
}

}  // namespace

HogReport describe_images(const Engine& engine, const HogDescribeJob& job, const Control& control) {
  validate(job);
  require_output(job.output, ".npy");
  HogStream stream(worklist_of(job.input), engine, job.hog, {}, job.run, control);
  const std::array shape{std::ssize(stream.list().rows), stream.hog().length()};
  const std::string header = npy_header(shape, DataType::float32);
  const auto offset_of = [&](Index row) { return std::ssize(header) + row * shape[1] * Index{sizeof(float)}; };
  Destination destination = file_destination(job.output, offset_of(shape[0]));
  destination.files.push_back(job.output.filename().string() + ".json");
  Staging staging(stream.checked(destination), job.run.overwrite);
  write_file(staging.file(1), simulation_provenance(to_json(stream.hog().setup())) + '\n');
  File file = File::create(staging.file());
  file.write(0, header);
  describe_each(stream, [&](Index row, std::span<const float> values) {
    file.write(offset_of(row), {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  });
  file.close();
  return stream.publish({&staging}, job.output);
}

HogReport score_images(const Engine& engine, const HogScoreJob& job, const Control& control) {
  constexpr Index longest_run = 4096;  // Keeps the progress bar moving.
  validate(job);
  require_model(job.model);
  require_output(job.output, ".csv");
  HogStream stream(worklist_of(job.input), engine, job.hog, job.model, job.run, control);
  const Worklist& list = stream.list();
  Staging staging(stream.checked(file_destination(job.output, std::ssize(list.rows) * row_bytes)), job.run.overwrite);
  std::vector<Score> scores(list.rows.size());
  stream.each_region("scoring", longest_run, 0,
                     [&](const ImageView& image, auto regions, auto rows, const Control& own) {
                       const std::vector<Score> found = stream.hog().score({&image, 1}, regions, own);
                       for (std::size_t at = 0; at < rows.size(); ++at) scores[rows[at]] = found[at];
                     });
  OrderedFile table(staging.file(), "image,x,y,width,height,score,label\n");
  for (Index row = 0; row < std::ssize(scores); ++row) {
    const ImageRegion& region = list.rows[row].region;
    const std::string image = file_name_cell(list.images[region.image].name);
    table.put(row, fmt::format("{},{:.10g}\n", cells_of(image, region, scores[row].score), scores[row].label));
  }
  table.close();
  return stream.publish({&staging}, job.output);
}

HogReport detect_objects(const Engine& engine, const HogDetectJob& job, const Control& control) {
  constexpr Index drawing_bytes = 7;  // The marks, the colour copy and its PNG.
  validate(job);
  require_model(job.model);
  require_output(job.output, ".csv");
  HogStream stream(worklist_of({job.images}), engine, job.hog, job.model, job.run, control);
  const std::vector<WorkImage>& images = stream.list().images;
  const Destination destination = stream.checked(file_destination(job.output, 0));
  std::optional<Staging> pictures;
  if (!job.picture.empty())
    pictures.emplace(stream.checked(pictures_destination(job.picture, images)), job.run.overwrite);
  Staging staging(destination, job.run.overwrite);
  OrderedFile table(staging.file(), "image,x,y,width,height,score\n");
  std::atomic<Index> total = 0;
  stream.each_image("detecting", pictures ? drawing_bytes : 0,
                    [&](Index image, const Picture& picture, const Control& own) {
                      std::vector<Detection> found;
                      try {
                        found = stream.hog().detect(picture.view(), job.detect, own);
                      } catch (const InputError& error) {
                        reject("{}: {}", images[image].name, error.what());
                      }
                      const std::string name = file_name_cell(images[image].name);
                      std::string rows;
                      for (const Detection& detection : found)
                        rows += cells_of(name, detection.box, detection.score) + '\n';
                      table.put(image, std::move(rows));
                      total += std::ssize(found);
                      if (pictures) write_file(pictures->file(image), png_of(annotated(picture, found).view()));
                    });
  table.close();
  stream.report().detections = total;
  for (Fact& fact : stream.report().facts) {
    if (fact.name == "score") fact = object_fact(job.detect);
  }
  return stream.publish({pictures ? &*pictures : nullptr, &staging}, job.output);
}

HogReport train_model(const Engine& engine, const HogTrainJob& job, const Control& control) {
  constexpr Index value_bytes = sizeof(float) + 16;  // LIBLINEAR's copy has an index and a double for each.
  validate(job);
  if (job.output.empty()) reject("no output is named; add -o FILE.xml, -o FILE.yml or -o FILE.json");
  const StorageFormat format = storage_format_of(job.output);
  HogStream stream(examples_of(job), engine, job.hog, {}, job.run, control);
  std::vector<double> labels;
  for (const RegionRow& row : stream.list().rows) labels.push_back(row.label);
  std::vector<Fact>& facts = stream.report().facts;
  facts.push_back(examples_fact(labels));
  const Index length = stream.hog().length();
  stream.runner().set_aside(std::ssize(labels) * length * value_bytes,
                            fmt::format("{} examples of {} values", labels.size(), length));
  Staging staging(stream.checked(file_destination(job.output, 0)), job.run.overwrite);

  std::vector<float> descriptors(labels.size() * length);
  describe_each(stream, [&](Index row, auto values) { std::ranges::copy(values, &descriptors[row * length]); });
  SvmModel model;
  stream.runner().clock().time("training", 1, 0, [&] {
    model = train_linear_svm(descriptors, length, labels, {.cost = job.cost, .balanced = job.balanced});
  });
  model.setup = stream.hog().setup();
  write_file(staging.file(), opencv_model_text(model, format));
  if (model.labels.size() == 2)
    facts.push_back({"score", fmt::format("positive means label {}, the smaller, as in OpenCV", model.labels[0])});
  return stream.publish({&staging}, job.output);
}

}  // namespace raymill
