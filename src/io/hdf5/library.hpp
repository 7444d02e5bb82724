// Calling the HDF5 library: its lock, its errors, its identifiers and its types.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "core/box.hpp"

namespace raymill::hdf5 {

/// Held around every HDF5 call; may be nested. It takes turns among threads, which not every build of HDF5 does, and
/// keeps HDF5 from printing errors, then puts back the program's own handler.
class Turn {
 public:
  Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  H5E_auto2_t handler_ = nullptr;
  void* handler_data_ = nullptr;
#ifndef H5_NO_DEPRECATED_SYMBOLS
  H5E_auto1_t old_style_handler_ = nullptr;
#endif
};

/// Owns an identifier of any kind.
class Id {
 public:
  explicit Id(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Id(Id&& other) noexcept : id_(other.release()) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id();

  [[nodiscard]] hid_t operator*() const { return id_; }
  explicit operator bool() const { return id_ >= 0; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// The innermost cause of the call that has just failed.
std::string last_error();

[[noreturn]] void reject_unreadable(std::string_view name);

/// Passes on the result of a call that reads `name`, or throws.
template <class Result>
Result was_read(Result result, std::string_view name) {
  if (result < 0) reject_unreadable(name);
  return result;
}

/// The little-endian HDF5 type.
Id type_id(DataType type);

/// Indices as HDF5 takes them.
using Sizes = std::array<hsize_t, 3>;

inline Sizes sizes_of(const Shape& shape) {
  return {static_cast<hsize_t>(shape[0]), static_cast<hsize_t>(shape[1]), static_cast<hsize_t>(shape[2])};
}

inline Sizes corner_of(const Box& box) { return sizes_of({box[0].begin, box[1].begin, box[2].begin}); }

}  // namespace raymill::hdf5
