#include "engine/runner.hpp"

#include <algorithm>
#include <atomic>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/cpu/cpu_device.hpp"
#include "engine/decoded.hpp"
#include "engine/lane.hpp"

namespace raymill {
namespace {

Box hull(Box a, const Box& b) {
  if (count_of(b) == 0) return a;
  if (count_of(a) == 0) return b;
  for (int axis = 0; axis < 3; ++axis) {
    a[axis] = {std::min(a[axis].begin, b[axis].begin), std::max(a[axis].end, b[axis].end)};
  }
  return a;
}

/// An array on a GPU is neither read nor written through the host, so only that GPU can work on it.
void require_reach(const Endpoint& endpoint, const Devices& devices) {
  const int gpu = endpoint.resident_on.value_or(on_host);
  for (const auto& device : devices) {
    if (gpu != on_host && gpu != device->gpu())
      reject("{} cannot work on an array that is on cuda:{}", device->id(), gpu);
  }
}

}  // namespace

Runner::Runner(const RunOptions& options, const Control& control, const std::filesystem::path& scratch)
    : control_(control),
      budget_{options.memory ? *options.memory : cpu::available_memory() / 2, options.device_memory},
      scratch_(options.scratch.empty() ? scratch : options.scratch) {}

void Runner::set_aside(Index bytes, std::string_view purpose) {
  if (bytes > budget_.host) {
    reject("{} need {} of host memory, and this job may use {}; raise --memory", purpose, bytes_text(bytes),
           bytes_text(budget_.host));
  }
  budget_.host -= bytes;
}

void Runner::scan(const Source& source, const Box& box, std::string_view name,
                  const std::function<void(const Box&, const ConstArray&)>& visit) {
  constexpr Index piece_bytes = Index{1} << 20;
  const Storage storage = storage_of(source);
  const std::vector<Box> pieces = storage.pieces(box, piece_bytes);
  const Index buffer_bytes = storage.largest_piece(box, piece_bytes);
  const Index affordable = budget_.host / (buffer_bytes + 2 * storage.bytes_in(whole(storage.unit)));
  const int threads = int(std::clamp<Index>(std::min(affordable, std::ssize(pieces)), 1, cpu::thread_count()));

  Crew crew(control_, {.pass = name, .unit = "frames", .total = double(box[0].size())});
  std::atomic<std::size_t> next = 0;
  crew.run_together(threads, [&](int /*thread*/) {
    const Buffer buffer = cpu::allocate(buffer_bytes);
    for (std::size_t i = next++; i < pieces.size(); i = next++) {
      crew.check();
      const Array data{.data = buffer.get(), .type = source.type(), .shape = shape_of(pieces[i])};
      clock_.time(name, threads, storage.bytes_in(pieces[i]), [&] {
        source.read(pieces[i], data);
        visit(pieces[i], data);
      });
      crew.advance(1.0 / double(pieces.size()));
    }
  });
  crew.report_end();
}

std::shared_ptr<const Source> Runner::decode_once(std::shared_ptr<const Source> source, const Pass& pass,
                                                  const Endpoint& sink, const Devices& devices) {
  const Storage storage = storage_of(*source);
  if (count_of(storage.unit) == 1) return source;

  // Planned as if it were decoded already, since that is when the depth matters.
  const Schedule plan = schedule(pass, {{.element_bytes = storage.element_bytes}}, sink, devices, budget_);
  Box needed{};
  Index decoded_bytes = 0;
  for (const Batch& batch : plan.batches) {
    for (const Box& input : batch.inputs) {
      needed = hull(needed, input);
      decoded_bytes += count_of(input) > 0 ? storage.bytes_touched(input) : 0;
    }
  }
  if (2 * decoded_bytes <= 3 * storage.bytes_touched(needed)) return source;

  const bool fits = storage.bytes_in(needed) <= budget_.host / 2;
  if (fits) set_aside(storage.bytes_in(needed), "decoded frames");
  const std::shared_ptr<Decoded> copy =
      fits ? hold_in_memory(*source, needed) : hold_on_disk(*source, needed, plan.depth, scratch_);
  scan(*source, needed, "decode", [&](const Box& piece, const ConstArray& data) { copy->store(piece, data); });
  return copy;
}

void Runner::run(const Pass& pass, const Source& source, Sink& sink, const Devices& devices, std::string_view name,
                 std::string_view unit) {
  require_reach(endpoint_of(source), devices);
  require_reach(endpoint_of(sink), devices);
  const Schedule plan = schedule(pass, endpoint_of(source), endpoint_of(sink), devices, budget_);
  Crew crew(control_, {.pass = name, .unit = unit, .total = double(pass.items())});
  PassState state{plan, source, sink, crew, clock_};
  crew.run_together(int(plan.lanes.size()), [&](int lane) { run_lane(plan.lanes[lane], state); });
  crew.report_end();
}

}  // namespace raymill
