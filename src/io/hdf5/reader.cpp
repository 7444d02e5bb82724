#include "io/hdf5/reader.hpp"

#include <charconv>
#include <cmath>

#include "core/fail.hpp"
#include "io/file.hpp"
#include "io/hdf5/data_set.hpp"
#include "io/words.hpp"

namespace raymill::hdf5 {
namespace {

[[noreturn]] void reject_unopened(const std::filesystem::path& path) {
  const std::string cause = last_error();
  constexpr std::string_view lead = "stored_eof = ";
  if (const std::size_t at = cause.find(lead); at != std::string::npos) {
    Index needed = 0;
    std::from_chars(cause.data() + at + lead.size(), cause.data() + cause.size(), needed);
    reject_cut_off(path, File::open(path).size(), needed);
  }
  if (cause.starts_with("unable to lock"))
    reject("{} is open for writing in another program: {}", path.string(), cause);
  reject("{} is a damaged or unfinished HDF5 file: {}", path.string(), cause);
}

Index count_in(const Id& space) { return H5Sget_simple_extent_npoints(*space); }

std::string text_of(const Id& attribute, std::string_view name) {
  const Id type(was_read(H5Aget_type(*attribute), name));
  if (H5Tget_class(*type) != H5T_STRING || count_in(Id(H5Aget_space(*attribute))) != 1) return {};
  if (H5Tis_variable_str(*type) > 0) {
    char* letters = nullptr;
    was_read(H5Aread(*attribute, *type, static_cast<void*>(&letters)), name);
    const std::unique_ptr<char, decltype(&H5free_memory)> owner(letters, H5free_memory);
    return letters == nullptr ? "" : letters;
  }
  std::string text(H5Tget_size(*type), '\0');
  was_read(H5Aread(*attribute, *type, text.data()), name);
  return text.substr(0, text.find('\0'));
}

}  // namespace

bool is_hdf5(const std::filesystem::path& path) {
  const Turn turn;
  return H5Fis_hdf5(path.c_str()) > 0;
}

Reader::Reader(const std::filesystem::path& path) : path_(path) {
  const Turn turn;
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  if (file < 0) reject_unopened(path);
  file_ = Id(file);
}

std::string Reader::name_of(const std::string& path) const { return fmt::format("{}:{}", path_.string(), path); }

bool Reader::has(const std::string& path) const {
  const Turn turn;
  return H5Lexists(*file_, path.c_str(), H5P_DEFAULT) > 0;  // Negative where a group on the way is absent.
}

Id Reader::open_data_set(const std::string& path) const {
  const hid_t set = H5Dopen2(*file_, path.c_str(), H5P_DEFAULT);
  if (set >= 0) return Id(set);
  const std::string cause = last_error();

  H5L_info_t link{};
  if (H5Lget_info(*file_, path.c_str(), &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_EXTERNAL) {
    std::string packed(link.u.val_size, '\0');
    const char* file = nullptr;
    const char* object = nullptr;
    was_read(H5Lget_val(*file_, path.c_str(), packed.data(), packed.size(), H5P_DEFAULT), name_of(path));
    was_read(H5Lunpack_elink_val(packed.data(), packed.size(), nullptr, &file, &object), name_of(path));
    reject("{} is a link to {}:{}, which is missing or unreadable", name_of(path), file, object);
  }
  reject("cannot read {}: {}", name_of(path), cause);
}

bool Reader::has_values(const std::string& path) const {
  if (!has(path)) return false;
  const Turn turn;
  const Id set = open_data_set(path);
  const bool is_virtual = H5Pget_layout(*Id(H5Dget_create_plist(*set))) == H5D_VIRTUAL;
  return count_in(Id(H5Dget_space(*set))) > 0 && (is_virtual || H5Dget_storage_size(*set) > 0);
}

StoredArray Reader::array(const std::string& path) const {
  const Turn turn;
  return open_array(describe(open_data_set(path), name_of(path)));
}

std::optional<double> Reader::number(const std::string& path) const {
  const Turn turn;
  const Id set(H5Dopen2(*file_, path.c_str(), H5P_DEFAULT));
  if (!set || count_in(Id(H5Dget_space(*set))) != 1) return std::nullopt;
  double value = 0;
  if (H5Dread(*set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &value) < 0) return std::nullopt;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::string Reader::keyword(const std::string& path, const char* attribute) const {
  const Turn turn;
  const Id id(H5Aopen_by_name(*file_, path.c_str(), attribute, H5P_DEFAULT, H5P_DEFAULT));
  if (!id) return {};
  std::string text = lower_case(text_of(id, name_of(path)));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

}  // namespace raymill::hdf5
