// Fits a pass into its memory budgets.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "device/pool.hpp"
#include "engine/ledger.hpp"
#include "engine/pass.hpp"
#include "engine/pieces.hpp"

namespace raymill {

struct Budget {
  Index host = 0;
  std::optional<Index> device;  ///< Unset: most of what is free.
};

/// A source or a sink, as far as planning goes.
struct Endpoint {
  Storage storage;
  std::optional<int> resident_on;  ///< The `gpu` of the array, if it is one.
};

template <class SourceOrSink>
Endpoint endpoint_of(const SourceOrSink& data) {
  const auto array = data.resident();
  return {storage_of(data), array ? std::optional(array->gpu) : std::nullopt};
}

/// How data moves between an endpoint and one device. With no slots, the device uses the endpoint's own memory.
struct Traffic {
  int slots = 0;  ///< Boxes on the device at once.
  Index slot_bytes = 0;
  int threads = 0;          ///< None: the device's own thread carries the pieces.
  Index piece_bytes = 0;    ///< What a piece aims for.
  Index staging_bytes = 0;  ///< Pinned for each thread; none on the CPU.
  bool by_ferry = false;    ///< In place of porters. It pins the whole box.
};

struct LanePlan {
  std::shared_ptr<Device> device;
  Layout layout;
  std::unique_ptr<Program> program;
  Traffic input;
  Traffic output;

  [[nodiscard]] Index device_bytes() const {
    return layout.bytes() + input.slots * input.slot_bytes + output.slots * output.slot_bytes;
  }
};

struct Schedule {
  Index depth = 0;
  std::vector<Range> items;  ///< Of each batch.
  std::vector<Batch> batches;
  std::vector<LanePlan> lanes;
  std::map<std::string, Need> needs;
};

/// The deepest batches of `items` that fit, without any device whose small memory would halve them for all.
/// Throws, with the least memory that would do, if none does.
Schedule schedule(const Pass& pass, const std::vector<Range>& items, const Endpoint& source, const Endpoint& sink,
                  const Devices& devices, const Budget& budget);

}  // namespace raymill
