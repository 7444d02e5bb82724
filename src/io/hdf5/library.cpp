#include "io/hdf5/library.hpp"

#include "core/fail.hpp"

namespace raymill::hdf5 {
namespace {

/// HDF5's state belongs to the whole process, so its lock must too.
std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

Id half_type() {
  Id type(H5Tcopy(H5T_IEEE_F32LE));
  if (H5Tset_fields(*type, 15, 10, 5, 0, 10) < 0 || H5Tset_size(*type, 2) < 0 || H5Tset_ebias(*type, 15) < 0) {
    fail("HDF5 cannot describe float16: {}", last_error());
  }
  return type;
}

}  // namespace

Turn::Turn() : lock_(library_mutex()) {
#ifndef H5_NO_DEPRECATED_SYMBOLS
  // A handler can be fetched only in the style in which it was set.
  unsigned is_new_style = 1;
  H5Eauto_is_v2(H5E_DEFAULT, &is_new_style);
  if (is_new_style == 0) {
    H5Eget_auto1(&old_style_handler_, &handler_data_);
    H5Eset_auto1(nullptr, nullptr);
    return;
  }
#endif
  H5Eget_auto2(H5E_DEFAULT, &handler_, &handler_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Turn::~Turn() {
  H5Eclear2(H5E_DEFAULT);  // Errors left on a thread's stack make HDF5 complain at exit.
#ifndef H5_NO_DEPRECATED_SYMBOLS
  if (old_style_handler_ != nullptr) H5Eset_auto1(old_style_handler_, handler_data_);
#endif
  if (handler_ != nullptr) H5Eset_auto2(H5E_DEFAULT, handler_, handler_data_);
}

Id::~Id() {
  if (id_ < 0) return;
  const Turn turn;
  H5Idec_ref(id_);
}

std::string last_error() {
  std::string cause;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);

  // A failed system call comes with a long dump of its arguments.
  constexpr std::string_view lead = "error message = '";
  const std::size_t at = cause.find(lead);
  if (at == std::string::npos) return cause;
  const std::size_t begin = at + lead.size();
  return fmt::format("{} ({})", cause.substr(0, cause.find_first_of(":,")),
                     cause.substr(begin, cause.find('\'', begin) - begin));
}

void reject_unreadable(std::string_view name) { reject("cannot read {}: {}", name, last_error()); }

Id type_id(DataType type) {
  if (type == DataType::float16) return half_type();
  const std::array<hid_t, 11> types{H5T_STD_U8LE,    H5T_STD_I8LE,   H5T_STD_U16LE, H5T_STD_I16LE,
                                    H5T_STD_U32LE,   H5T_STD_I32LE,  H5T_STD_U64LE, H5T_STD_I64LE,
                                    H5I_INVALID_HID, H5T_IEEE_F32LE, H5T_IEEE_F64LE};
  return Id(H5Tcopy(types.at(static_cast<std::size_t>(type))));
}

}  // namespace raymill::hdf5
