#include "io/svm/formats.hpp"
#include "io/svm/storage_writer.hpp"
#include "io/svm/stored_setup.hpp"
#include "io/svm/training.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

using namespace svm;

void write_kernel(const SvmModel& model, StorageWriter& writer) {
  writer.word("type", opencv_kernels[static_cast<std::size_t>(model.kernel)]);
  if (model.kernel == SvmKernel::linear) return;
  writer.real("degree", model.degree);
  writer.real("gamma", model.gamma > 0 ? model.gamma : 1);  // OpenCV wants one even for INTER, which has no use for it.
  writer.real("coef0", model.coef0);
}

void write_labels(const SvmModel& model, StorageWriter& writer) {
  writer.whole("rows", std::ssize(model.labels));
  writer.whole("cols", 1);
  writer.word("dt", "i");
  writer.numbers<Index>("data", std::vector<Index>(model.labels.begin(), model.labels.end()));
}

void write_function(const SvmFunction& function, StorageWriter& writer) {
  writer.whole("sv_count", std::ssize(function.vectors));
  writer.real("rho", function.rho);
  writer.numbers<double>("alpha", function.alpha);
  writer.numbers<Index>("index", function.vectors);
}

void write_model(const SvmModel& model, StorageWriter& writer) {
  const Index total = std::ssize(model.vectors) / model.length;
  writer.whole("format", 3);
  // The set-up comes early, so that a file that is cut off cannot load without it.
  store_setup(model.setup, writer);
  writer.word("svmType", "C_SVC");
  writer.map("kernel", [&] { write_kernel(model, writer); });
  writer.real("C", model.cost);
  writer.whole("var_count", model.length);
  writer.whole("class_count", std::ssize(model.labels));
  writer.map("class_labels", [&] { write_labels(model, writer); }, "opencv-matrix");
  writer.whole("sv_total", total);
  writer.list("support_vectors", [&] {
    for (Index row = 0; row < total; ++row) {
      writer.numbers("", std::span(model.vectors).subspan(row * model.length, model.length));
    }
  });
  writer.list("decision_functions", [&] {
    for (const SvmFunction& function : model.functions) writer.map("", [&] { write_function(function, writer); });
  });
}

}  // namespace

StorageFormat storage_format_of(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension());
  if (extension == ".xml") return StorageFormat::xml;
  if (extension == ".yml" || extension == ".yaml") return StorageFormat::yaml;
  if (extension == ".json") return StorageFormat::json;
  reject("{}: a model's name must end in .xml, .yml, .yaml or .json", path.string());
}

std::string opencv_model_text(const SvmModel& model, StorageFormat format) {
  if (model.decision != SvmDecision::votes || model.functions.empty() || !model.features.empty() ||
      model.zero_is_positive) {
    fail("only a classifier that votes on whole descriptors can be saved for OpenCV");
  }
  StorageWriter writer(format);
  writer.map("opencv_ml_svm", [&] { write_model(model, writer); });
  return std::move(writer).finished();
}

}  // namespace raymill
