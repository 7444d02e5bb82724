#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <vector>

#include "support/devices.hpp"

namespace raymill::test {

/// An unaligned, strided array on a device, inside a frame of bytes that read as NaN and must never be written.
template <class T>
class Framed {
 public:
  /// Without `values` the inside is poisoned like the frame.
  Framed(Device& device, const Shape& shape, const std::vector<T>& values = {})
      : inside_{Range{1, shape[0] + 1}, Range{1, shape[1] + 1}, Range{3, shape[2] + 3}},
        outer_{shape[0] + 1, shape[1] + 2, shape[2] + 5},
        memory_(device, outer_, framed(values)) {}

  [[nodiscard]] Array array() const { return crop(memory_.array(), inside_); }
  [[nodiscard]] View3<T> view() const { return view_as<T>(array()); }

  /// Also checks the frame.
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> all = memory_.download();
    std::vector<T> values(count_of(inside_));
    copy_array(crop(host_array(all, outer_), inside_), host_array(values, shape_of(inside_)));
    EXPECT_EQ(std::memcmp(all.data(), framed(values).data(), all.size() * sizeof(T)), 0) << "wrote outside the array";
    return values;
  }

 private:
  [[nodiscard]] std::vector<T> framed(const std::vector<T>& values) const {
    std::vector<T> all(count_of(outer_));
    std::memset(all.data(), 0xff, all.size() * sizeof(T));
    if (values.empty()) return all;
    copy_array({.data = values.data(), .type = type_of<T>(), .shape = shape_of(inside_)},
               crop(host_array(all, outer_), inside_));
    return all;
  }

  Box inside_;
  Shape outer_;
  DeviceArray<T> memory_;
};

}  // namespace raymill::test
