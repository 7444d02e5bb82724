// Jobs on data that the caller holds in any form: in memory, or behind functions that read and write parts of it.
#pragma once

#include <functional>
#include <variant>

#include "raymill/correct.hpp"
#include "raymill/engine.hpp"
#include "raymill/registration.hpp"

namespace raymill {

/// An array that is read a part at a time, so that only what a job needs is loaded.
struct ArrayReader {
  Shape shape{};
  DataType type = DataType::float32;
  Shape unit{1, 1, 1};  ///< The part that costs no more to read whole, such as a compressed chunk.

  /// Fills a host array of the part's shape. Several threads call it at once. An exception ends the job.
  std::function<void(const std::array<Range, 3>& part, const Array& into)> read;
};

/// An array that is written a part at a time, in any order, so that it need not fit in memory.
struct ArrayWriter {
  Shape unit{1, 1, 1};  ///< The part that is best written in one call.

  /// Takes a host array of the part's shape. Several threads call it at once. An exception ends the job.
  std::function<void(const std::array<Range, 3>& part, const ConstArray& from)> write;
};

/// Left empty, it is what the job's options name, if anything.
using InputData = std::variant<std::monostate, ConstArray, ArrayReader>;

/// Provides the result's storage once its shape is known. It runs on the thread that started the job.
using MakeOutput = std::function<std::variant<Array, ArrayWriter>(const Shape& shape)>;

struct ScanData {
  InputData projections;
  InputData flats;
  InputData darks;
};

/// The volume has `job.type`. Without `make_volume` it goes to `job.output`.
ReconReport reconstruct(const Engine& engine, const ScanData& scan, const MakeOutput& make_volume, const ReconJob& job,
                        const Control& control = {});

CenterReport find_center(const Engine& engine, const ScanData& scan, const CenterJob& job, const Control& control = {});

/// The result is float32, and must share no memory with the projections.
CorrectReport correct(const Engine& engine, const ScanData& scan, const MakeOutput& make_result, const ReconJob& job,
                      const Control& control = {});

/// Only the frames and `aligned` may lie on a GPU. Both outputs are optional, and float32.
struct RegisterData {
  InputData frames;
  InputData base;
  InputData darks;
  InputData flats;
  InputData mask;
  InputData kernel;
  MakeOutput aligned;
  MakeOutput mean;
};

RegisterReport register_frames(const Engine& engine, const RegisterData& data, const RegisterJob& job,
                               const Control& control = {});

}  // namespace raymill
