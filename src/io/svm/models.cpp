#include "io/svm/models.hpp"

#include <zlib.h>

#include <memory>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "io/file.hpp"
#include "io/svm/formats.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

using namespace svm;

enum class Syntax : std::uint8_t { xml, yaml, libsvm, liblinear };

Syntax syntax_of(std::string_view head) {
  if (head.find('\0') != std::string_view::npos) reject("it is not UTF-8 text, as a model file is");
  std::string_view rest = head;
  for (skip_blanks(rest); at_comment(rest); skip_blanks(rest)) take_line(rest);
  const std::string_view first = take_word(rest);
  if (first.empty()) reject("it is empty");
  if (first.starts_with('<')) return Syntax::xml;
  if (first.starts_with('{') || first.starts_with("%YAML") || first == "---" || first.ends_with(':')) {
    return Syntax::yaml;
  }
  if (contains(head, "svm_type ") || contains(head, "svm_type\t")) return Syntax::libsvm;
  if (contains(head, "solver_type")) return Syntax::liblinear;
  reject("it starts with '{}', unlike an OpenCV SVM, HOGDescriptor, LIBSVM or LIBLINEAR file", excerpt(first));
}

/// Reads plain and gzipped files alike.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) reject("{}", last_error());
    std::error_code pipe;
    const auto size = static_cast<Index>(std::filesystem::file_size(path, pipe));
    if (pipe) return;
    size_ = size;
    if (size_ > longest_) reject_length();
    longest_ = std::clamp(size_ * limits::model_expansion, limits::model_always_expanded, limits::model_bytes);
  }

  /// Says whether more may follow.
  bool append_block(std::string& text) {
    constexpr int block = 1 << 20;
    const std::size_t before = text.size();
    if (before > 0 && text.capacity() < static_cast<std::size_t>(size_)) text.reserve(size_ + block);
    text.resize(before + block);
    const int got = gzread(file_.get(), &text[before], block);
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) reject("{}", last_error());
    if (status != Z_OK) reject("its gzip data is {}", status == Z_BUF_ERROR ? "cut off" : "damaged");
    text.resize(before + got);
    if (std::ssize(text) > longest_) reject_length();
    return got == block;
  }

 private:
  [[noreturn]] void reject_length() const { reject("its text is over the limit of {}", bytes_text(longest_)); }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  Index size_ = 0;
  Index longest_ = limits::model_bytes;
};

bool is_svm(const Node& node) { return node.find("svmType") != nullptr || node.find("svm_type") != nullptr; }

/// A model's node may have any name, and a program that calls `write` may put it anywhere.
void find_models(const Node& node, std::vector<const Node*>& found) {
  if (is_svm(node) || node.find("winSize") != nullptr) return found.push_back(&node);
  for (const Node& child : node.children) find_models(child, found);
}

SvmModel model_in(const Node& root) {
  std::vector<const Node*> found;
  find_models(root, found);
  if (found.empty()) reject("it holds no OpenCV SVM (no svmType) and no HOGDescriptor (no winSize)");
  if (found.size() > 1) {
    reject("it holds {} models, such as '{}' and '{}'; save each in a file of its own", found.size(),
           excerpt(found[0]->name), excerpt(found[1]->name));
  }
  return is_svm(*found.front()) ? opencv_svm(*found.front()) : hog_descriptor(*found.front());
}

SvmModel read_model(const std::filesystem::path& path) {
  TextFile file(path);
  std::string text;
  bool more = file.append_block(text);
  if (constexpr std::string_view mark = "\uFEFF"; text.starts_with(mark)) text.erase(0, mark.size());
  const Syntax syntax = syntax_of(text);
  while (more) more = file.append_block(text);
  if (text.find('\0') != std::string::npos) reject("line {} has a zero byte", line_at(text, text.find('\0')));

  if (syntax == Syntax::libsvm) return libsvm_model(text);
  if (syntax == Syntax::liblinear) return liblinear_model(text);
  return model_in(syntax == Syntax::xml ? parse_xml(text) : parse_yaml(text));
}

}  // namespace

SvmModel read_svm_model(const std::filesystem::path& path) {
  try {
    SvmModel model = read_model(path);
    for (std::string& warning : model.warnings) warning = fmt::format("{}: {}", path.string(), warning);
    return model;
  } catch (const InputError& error) {
    reject("cannot read the model {}: {}", path.string(), error.what());
  }
}

}  // namespace raymill
