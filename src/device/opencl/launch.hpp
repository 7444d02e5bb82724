// Runs kernels. docs/opencl.md shows how one is added.
#pragma once

#include <string>
#include <type_traits>

#include "core/view.hpp"
#include "device/opencl/opencl_device.hpp"

namespace raymill::opencl {

/// A program, which is built when it is first launched on a device.
struct Code {
  const char* text;       ///< From `raymill_opencl_program`. Programs are told apart by its address.
  std::string options{};  ///< Such as `-DTILE=16`.

  auto operator<=>(const Code&) const = default;
};

/// Work-items along each axis, the fastest first.
struct Items {
  Index x = 1;
  Index y = 1;
  Index z = 1;
};

/// The argument for a `__local` pointer.
struct LocalBytes {
  Index bytes;
};

namespace detail {

/// `Extent` of preamble.cl.
struct Extent {
  Index frames, rows, columns, frame_stride, row_stride;
};

/// Sets one launch's arguments in turn, on a kernel object that no other queue has.
class Call {
 public:
  Call(Queue& queue, const Code& code, const char* kernel);

  template <class T>
  void add(const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool> && !std::is_same_v<T, double>);
    if constexpr (std::is_pointer_v<T>) {
      add_pointer(value);
    } else {
      add_bytes(&value, sizeof value);
    }
  }

  template <class T>
  void add(const View3<T>& view) {
    add_pointer(view.data);
    add(Extent{view.frames, view.rows, view.columns, view.frame_stride, view.row_stride});
  }

  template <class Void>
  void add(const BasicArray<Void>& array) {
    add(view_as<const std::byte>(ConstArray(array)));  // Its strides stay in elements.
  }

  void add(const LocalBytes& local) { add_bytes(nullptr, local.bytes); }

  [[nodiscard]] Index largest_group() const;
  void run(const Items& global, const Items& local) const;
  void run_rows(Index count) const;

 private:
  void add_bytes(const void* value, std::size_t bytes);
  void add_pointer(const void* address);

  Queue& queue_;
  const char* name_;
  void* kernel_;
  unsigned next_ = 0;
};

}  // namespace detail

/// `global` is rounded up to whole groups of `local`, so the kernel checks its bounds. If it is empty, nothing runs.
/// A pointer into the device's memory, or a null one, fills an `RM_POINTER`, and a `View3` or `Array` an `RM_VIEW`.
/// Any other argument goes as its bytes: `Index` is `long`, and a struct must hold no pointer or bool.
template <class... Arguments>
void launch(Queue& queue, const Code& code, const char* kernel, const Items& global, const Items& local,
            const Arguments&... arguments) {
  detail::Call call(queue, code, kernel);
  (call.add(arguments), ...);
  call.run(global, local);
}

/// For simple passes: a group for each of `rows` rows, of the size that suits the device. See `RM_FOR_COLUMNS`.
template <class... Arguments>
void launch_rows(Queue& queue, const Code& code, const char* kernel, Index rows, const Arguments&... arguments) {
  detail::Call call(queue, code, kernel);
  (call.add(arguments), ...);
  call.run_rows(rows);
}

/// The most work-items that a group of this kernel may have, given the registers that it needs.
inline Index largest_group(Queue& queue, const Code& code, const char* kernel) {
  return detail::Call(queue, code, kernel).largest_group();
}

}  // namespace raymill::opencl
