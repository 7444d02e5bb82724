#pragma once

#include <stdexcept>

namespace raymill {

/// Any failure of a job. The message names the file, option or device.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The input or the options are at fault, so running again unchanged cannot help.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The caller asked the job to stop.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled; no output was written") {}
};

}  // namespace raymill
