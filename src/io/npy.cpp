#include "io/npy.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

constexpr Index version_at = 6;
constexpr Index length_at = 8;

/// Such as `u2`.
std::string code_of(DataType type) { return fmt::format("{}{}", name_of(type).front(), bytes_of(type)); }

/// The header is a Python dictionary with three known keys, so its words are enough.
class Header {
 public:
  explicit Header(const File& file) : name_(file.path().string()) {
    constexpr Index longest = Index{1} << 20;
    const std::string start = file.head(length_at + 4);
    if (std::ssize(start) < length_at + 4) reject_cut_off(file.path(), file.size(), length_at + 4);
    const int version = static_cast<unsigned char>(start[version_at]);
    if (version < 1 || version > 3) reject("{} is .npy version {}; raymill reads versions 1 to 3", name_, version);

    const Index length_bytes = version == 1 ? 2 : 4;
    std::uint32_t length = 0;
    std::memcpy(&length, &start[length_at], length_bytes);
    end_ = length_at + length_bytes + length;
    if (end_ > file.size()) reject_cut_off(file.path(), file.size(), end_);
    if (length > longest) reject_damaged("length");
    text_ = file.head(end_).substr(length_at + length_bytes);
  }

  [[nodiscard]] Index end() const { return end_; }

  [[nodiscard]] bool is_fortran() const { return word("fortran_order") != "False"; }

  /// The first word of a value.
  [[nodiscard]] std::string word(std::string_view key) const {
    const std::vector<std::string> words = split(after(key), " \t'\":,}");
    if (words.empty()) reject_damaged(key);
    return words.front();
  }

  [[nodiscard]] std::vector<Index> lengths() const {
    const std::string_view rest = after("shape");
    if (rest.find(')') == std::string_view::npos) reject_damaged("shape");
    std::vector<Index> lengths;
    for (const std::string& word : split(rest.substr(0, rest.find(')')), " \t'\":,(L")) {  // Python 2 wrote `5L`.
      const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), lengths.emplace_back());
      if (error != std::errc() || *end != '\0') reject_damaged("shape");
    }
    return lengths;
  }

 private:
  [[nodiscard]] std::string_view after(std::string_view key) const {
    const std::size_t at = text_.find(key);
    if (at == std::string::npos) reject_damaged(key);
    return std::string_view(text_).substr(at + key.size());
  }

  [[noreturn]] void reject_damaged(std::string_view part) const {
    reject("{} has a damaged .npy header: its {} cannot be read", name_, part);
  }

  std::string name_;
  std::string text_;
  Index end_ = 0;
};

DataType type_of(std::string_view description, std::string_view name) {
  const std::string_view code = description.substr(description.find_first_of("<>|=") == 0 ? 1 : 0);
  for (int index = 0; index <= static_cast<int>(DataType::float64); ++index) {
    if (code_of(static_cast<DataType>(index)) == code) return static_cast<DataType>(index);
  }
  reject("{} holds {}; raymill reads integers and floats of up to 64 bits", name,
         description.starts_with('[') ? "records" : fmt::format("values of type '{}'", description));
}

/// A 2-D array that is stored column by column, in memory.
class FortranTable final : public Source {
 public:
  explicit FortranTable(const Source& stored) : shape_(stored.shape()), values_(numbers_of(stored)) {}

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] DataType type() const override { return DataType::float64; }
  void read(const Box& box, const Array& into) const override {
    for (Index row = box[1].begin; row < box[1].end; ++row) {
      double* to = view_as<double>(into).row(0, row - box[1].begin);
      for (Index column = box[2].begin; column < box[2].end; ++column) *to++ = values_[column * shape_[1] + row];
    }
  }

 private:
  Shape shape_;
  std::vector<double> values_;
};

NpyLayout layout_of(const Header& header, const std::filesystem::path& path, int most_axes, bool is_table) {
  const std::string description = header.word("descr");
  RawLayout layout{{1, 1, 1}, type_of(description, path.string()), header.end(), description.starts_with('>')};

  std::vector<Index> lengths = header.lengths();
  const auto rank = static_cast<int>(lengths.size());
  if (rank > most_axes) reject("{} has {} dimensions; raymill reads up to {}", path.string(), rank, most_axes);
  const Index line = rank == 4 ? lengths[1] : 1;
  if (rank == 4) {
    lengths[1] = checked_bytes({lengths[0], line, 1}, DataType::uint8, path.string());
    lengths.erase(lengths.begin());
  }
  std::ranges::copy_backward(lengths, layout.shape.end());
  if (header.is_fortran() && !(is_table && rank == 2) && std::ranges::count(layout.shape, 1) < 2) {
    reject("{} is in Fortran order; save it again as numpy.ascontiguousarray(array)", path.string());
  }
  return {layout, rank, line};
}

}  // namespace

NpyLayout npy_layout(const File& file, int most_axes) { return layout_of(Header(file), file.path(), most_axes, false); }

StoredArray open_npy(File file) {
  const std::filesystem::path path = file.path();
  const Header header(file);
  const auto [layout, rank, line] = layout_of(header, path, 3, true);
  std::shared_ptr<const Source> source = raw_source(std::move(file), layout);
  if (header.is_fortran() && rank == 2) source = std::make_shared<FortranTable>(*source);
  return {.source = std::move(source),
          .rank = rank,
          .origin = path.string(),
          .layout = layout.big_endian ? "contiguous, big-endian" : "contiguous",
          .files = {path}};
}

std::string npy_header(std::span<const Index> shape, DataType type) {
  constexpr Index length = page_bytes - length_at - 2;
  const std::string dictionary =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}), }}", code_of(type), fmt::join(shape, ", "));
  return fmt::format("{}{:c}{:c}{:c}{:c}{:<{}}\n", npy_magic, '\1', '\0', static_cast<char>(length % 256),
                     static_cast<char>(length / 256), dictionary, length - 1);
}

}  // namespace raymill
