#pragma once

#include <vector>

#include "core/sink.hpp"
#include "engine/porters.hpp"
#include "engine/stage_clock.hpp"

namespace raymill {

/// Carries the one box of a small job between a host array and a GPU, in place of porters. It starts no thread and
/// never waits: its copies share the kernels' queue, and idle threads of the CPU's pool help to stage them.
/// It must outlive that queue's work.
class Ferry {
 public:
  Ferry(Device& device, const Traffic& traffic, const Storage& storage, StageClock& clock)
      : device_(device), traffic_(traffic), storage_(storage), clock_(clock) {}

  void upload(const ConstArray& source, const Cargo& cargo, Queue& queue);

  void download(const Cargo& cargo, Queue& queue);
  /// Once the queue has done that download.
  void write(Sink& sink) const;

 private:
  struct Piece {
    Box box;
    Buffer staging;
    Array staged;
  };

  void pin(const Cargo& cargo);
  /// Only plain copies are shared: a call to the driver took 13 to 45 us on the pool's threads, and 3 on the caller's.
  void share_out(std::string_view stage, const Piece& piece,
                 const std::function<void(const Box&, const Array& staged)>& copy) const;

  Device& device_;
  Traffic traffic_;
  Storage storage_;
  StageClock& clock_;
  std::vector<Piece> pieces_;
};

}  // namespace raymill
