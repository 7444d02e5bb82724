#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "raymill/error.hpp"

namespace raymill::server {

/// Owns an open file, or none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int operator*() const { return number_; }

 private:
  int number_ = -1;
};

/// Passes on the result of a system call that succeeded. `doing` completes "cannot ...".
inline int checked(int result, std::string_view doing) {
  if (result >= 0) return result;
  const std::string cause = std::generic_category().message(errno);
  throw Error("cannot " + std::string(doing) + ": " + cause);
}

}  // namespace raymill::server
