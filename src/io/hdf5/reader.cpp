#include "io/hdf5/reader.hpp"

#include <cerrno>
#include <charconv>
#include <cmath>
#include <tuple>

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
  if (cause.starts_with("unable to lock")) {
    if (contains(cause, std::generic_category().message(EWOULDBLOCK)))
      reject("{} is open for writing in another program: {}", path.string(), cause);
    reject("{} is on a disk without locks: {}; set HDF5_USE_FILE_LOCKING=FALSE", path.string(), cause);
  }
  reject("{} is a damaged or unfinished HDF5 file: {}", path.string(), cause);
}

Index count_in(const Id& space) { return H5Sget_simple_extent_npoints(*space); }

/// One string, in lower case and without spaces around it. `read(type, memory)` reads an attribute or data set.
template <class Read>
std::string keyword_of(const Id& type, const Id& space, Read read) {
  constexpr std::size_t longest = 1U << 16U;
  if (H5Tget_class(*type) != H5T_STRING || count_in(space) != 1 || H5Tget_size(*type) > longest) return {};
  std::string text(H5Tget_size(*type), '\0');
  if (H5Tis_variable_str(*type) > 0) {
    char* letters = nullptr;
    read(*type, static_cast<void*>(&letters));
    const std::unique_ptr<char, decltype(&H5free_memory)> owner(letters, H5free_memory);
    text = letters == nullptr ? "" : letters;
  } else {
    read(*type, text.data());
  }
  return lower_case(std::string(without_blanks(text.substr(0, text.find('\0')))));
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
  return H5Lexists(*file_, path.c_str(), H5P_DEFAULT) > 0 || dangling_link(path);
}

std::optional<std::string> Reader::dangling_link(const std::string& path, int depth) const {
  constexpr int most_soft_links = 16;
  std::string reached;
  for (const std::string& name : split(path, "/")) {
    const std::string group = reached + '/';
    reached = group + name;
    H5L_info_t link{};
    if (H5Lget_info(*file_, reached.c_str(), &link, H5P_DEFAULT) < 0) break;
    if (link.type == H5L_TYPE_HARD || Id(H5Oopen(*file_, reached.c_str(), H5P_DEFAULT))) continue;
    std::string value(link.u.val_size, '\0');
    was_read(H5Lget_val(*file_, reached.c_str(), value.data(), value.size(), H5P_DEFAULT), name_of(path));
    if (link.type == H5L_TYPE_SOFT) {
      const std::string target = (value.starts_with('/') ? "" : group) + value.substr(0, value.find('\0'));
      return (depth < most_soft_links ? dangling_link(target, depth + 1) : std::nullopt).value_or(target);
    }
    const char* file = nullptr;
    const char* object = nullptr;
    was_read(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, &object), name_of(path));
    return fmt::format("{}:{}", file, object);
  }
  return std::nullopt;
}

Id Reader::open_data_set(const std::string& path) const {
  const hid_t set = H5Dopen2(*file_, path.c_str(), H5P_DEFAULT);
  if (set >= 0) return Id(set);
  const std::string cause = last_error();
  if (const std::optional<std::string> target = dangling_link(path)) {
    reject("{} is a link to {}, which is missing or unreadable", name_of(path), *target);
  }
  if (!has(path)) reject("{} has no {}", path_.string(), path);
  reject("cannot read {}: {}", name_of(path), cause);
}

bool Reader::has_values(const std::string& path) const {
  if (!has(path)) return false;
  const Turn turn;
  const Id set = open_data_set(path);
  const bool is_virtual = H5Pget_layout(*Id(H5Dget_create_plist(*set))) == H5D_VIRTUAL;
  return count_in(Id(H5Dget_space(*set))) > 0 && (is_virtual || H5Dget_storage_size(*set) > 0);
}

StoredArray Reader::array(const std::string& path, int depth) const {
  const Turn turn;
  DataSet set = describe(open_data_set(path), name_of(path));
  set.depth = depth;
  return open_array(std::move(set));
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
  // Behind an external link, H5Aopen_by_name gives an attribute whose string HDF5 1.10.8 cannot read.
  const Id object(H5Oopen(*file_, path.c_str(), H5P_DEFAULT));
  const Id id(object ? H5Aopen(*object, attribute, H5P_DEFAULT) : H5I_INVALID_HID);
  if (!id) return {};
  return keyword_of(Id(H5Aget_type(*id)), Id(H5Aget_space(*id)),
                    [&](hid_t type, void* into) { was_read(H5Aread(*id, type, into), name_of(path)); });
}

std::string Reader::word(const std::string& path) const {
  const Turn turn;
  const Id set(H5Dopen2(*file_, path.c_str(), H5P_DEFAULT));
  if (!set) return {};
  return keyword_of(Id(H5Dget_type(*set)), Id(H5Dget_space(*set)), [&](hid_t type, void* into) {
    was_read(H5Dread(*set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, into), name_of(path));
  });
}

std::vector<std::string> Reader::members(const std::string& path) const {
  const Turn turn;
  std::vector<std::string> paths;
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* names) -> herr_t {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  };
  H5Literate_by_name(*file_, path.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &paths, H5P_DEFAULT);
  for (std::string& name : paths) name.insert(0, path.ends_with('/') ? path : path + '/');
  return paths;
}

void Reader::require_openable(const std::string& path) const {
  const Turn turn;
  if (!Id(H5Oopen(*file_, path.c_str(), H5P_DEFAULT))) std::ignore = open_data_set(path);
}

int Reader::rank(const std::string& path) const {
  const Turn turn;
  const Id set(H5Dopen2(*file_, path.c_str(), H5P_DEFAULT));
  return set ? H5Sget_simple_extent_ndims(*Id(H5Dget_space(*set))) : 0;
}

}  // namespace raymill::hdf5
