#include "io/hdf5/browse.hpp"

#include <climits>
#include <set>

#include "io/hdf5/data_set.hpp"

namespace raymill::hdf5 {
namespace {

namespace fs = std::filesystem;

struct Link {
  std::string path;
  H5L_info_t info;
};

std::vector<Link> links_in(const Id& file, const fs::path& path) {
  std::vector<Link> links;
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* info, void* all) -> herr_t {
    static_cast<std::vector<Link>*>(all)->push_back({name, *info});
    return 0;
  };
  was_read(H5Lvisit(*file, H5_INDEX_NAME, H5_ITER_NATIVE, add, &links), path.string());
  return links;
}

/// In a virtual data set's source, `%b` is the number of a block and `%%` a percent sign.
std::string with_block(std::string name, Index block) {
  for (std::size_t at = 0; (at = name.find('%', at)) != std::string::npos; ++at) {
    name.replace(at, 2, name[at + 1] == 'b' ? std::to_string(block) : "%");
  }
  return name;
}

class Targets {
 public:
  explicit Targets(fs::path file) : file_(std::move(file)) {}

  void add_link(const Id& file, const Link& link) {
    std::string value(link.info.u.val_size, '\0');
    was_read(H5Lget_val(*file, link.path.c_str(), value.data(), value.size(), H5P_DEFAULT), file_.string());
    const char* name = nullptr;
    const char* object = nullptr;
    was_read(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &name, &object), file_.string());
    add(name);
  }

  void add_storage(const Id& properties) {
    for (int index = 0; index < H5Pget_external_count(*properties); ++index) {
      std::array<char, PATH_MAX + 1> name{};
      was_read(H5Pget_external(*properties, index, PATH_MAX, name.data(), nullptr, nullptr), file_.string());
      add_if_there(name.data());  // HDF5 starts these from the working folder.
    }
    std::size_t sources = 0;
    if (H5Pget_layout(*properties) == H5D_VIRTUAL) H5Pget_virtual_count(*properties, &sources);
    for (std::size_t index = 0; index < sources; ++index) {
      const std::string name = name_from(
          [&](char* text, std::size_t size) { return H5Pget_virtual_filename(*properties, index, text, size); },
          file_.string());
      if (name == ".") continue;
      const bool is_pattern = with_block(name, 0) != with_block(name, 1);
      for (Index block = 0; add(with_block(name, block)) && is_pattern;) ++block;
    }
  }

  [[nodiscard]] const std::set<fs::path>& found() const { return found_; }

 private:
  bool add_if_there(const fs::path& path) {
    std::error_code unreachable;
    if (!fs::exists(path, unreachable)) return false;
    found_.insert(path);
    return true;
  }

  /// HDF5 goes on to the next place where a file is not one of its own, so each counts up to the first that is.
  bool add(const fs::path& name) {
    const fs::path rest = name.is_absolute() ? name.filename() : name;
    bool any = false;
    for (const fs::path& place :
         {file_.parent_path() / name, file_.parent_path() / rest, rest, fs::canonical(file_).parent_path() / rest}) {
      if (!add_if_there(place)) continue;
      any = true;
      if (fs::is_regular_file(place) && H5Fis_hdf5(place.c_str()) > 0) break;
    }
    return any;
  }

  fs::path file_;
  std::set<fs::path> found_;
};

}  // namespace

void visit_linked_files(const fs::path& path, const std::function<void(const fs::path&)>& visit) {
  Targets targets(path);
  {
    const Turn turn;
    const Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    if (!file) return;  // If it is damaged, its reader will say so.
    for (const Link& link : links_in(file, path)) {
      if (link.info.type == H5L_TYPE_EXTERNAL) targets.add_link(file, link);
      if (link.info.type != H5L_TYPE_HARD) continue;
      const Id set(H5Dopen2(*file, link.path.c_str(), H5P_DEFAULT));
      if (set) targets.add_storage(Id(was_read(H5Dget_create_plist(*set), path.string())));
    }
  }
  for (const fs::path& target : targets.found()) visit(target);
}

std::vector<double> attribute_numbers(const fs::path& path, const std::string& object, const char* attribute) {
  constexpr hssize_t most = 16;
  const Turn turn;
  const Id file(was_read(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), path.string()));
  const Id id(H5Aopen_by_name(*file, object.c_str(), attribute, H5P_DEFAULT, H5P_DEFAULT));
  const hssize_t count = id ? H5Sget_simple_extent_npoints(*Id(H5Aget_space(*id))) : 0;
  if (count < 1 || count > most) return {};
  std::vector<double> numbers(count);
  return H5Aread(*id, H5T_NATIVE_DOUBLE, numbers.data()) < 0 ? std::vector<double>() : numbers;
}

}  // namespace raymill::hdf5
