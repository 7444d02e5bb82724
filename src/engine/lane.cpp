#include "engine/lane.hpp"

#include <deque>
#include <optional>

#include "core/view.hpp"
#include "engine/porters.hpp"

namespace raymill {
namespace {

/// Device buffers that are used in turn.
class Ring {
 public:
  Ring(Device& device, const Traffic& traffic, DataType type) : type_(type), gpu_(device.gpu()), cargo_(traffic.slots) {
    for (int slot = 0; slot < traffic.slots; ++slot) buffers_.push_back(device.allocate(traffic.slot_bytes));
  }

  [[nodiscard]] std::size_t size() const { return buffers_.size(); }
  [[nodiscard]] bool next_is_idle() const { return cargo_[turn_].pending == 0; }
  [[nodiscard]] bool all_idle() const {
    return std::ranges::all_of(cargo_, [](const Cargo& cargo) { return cargo.pending == 0; });
  }

  Cargo& take(const Box& box) {
    Cargo& cargo = cargo_[turn_];
    cargo.box = box;
    cargo.array = {.data = buffers_[turn_].get(), .type = type_, .shape = shape_of(box), .gpu = gpu_};
    turn_ = (turn_ + 1) % size();
    return cargo;
  }

 private:
  DataType type_;
  int gpu_;
  std::vector<Buffer> buffers_;
  std::vector<Cargo> cargo_;
  std::size_t turn_ = 0;
};

Array staged(const Cart& cart, const Array& on_device) {
  return {.data = cart.staging.get(), .type = on_device.type, .shape = on_device.shape};
}

Index bytes_in(const Array& array) { return count_of(array.shape) * bytes_of(array.type); }

class Lane {
 public:
  Lane(const LanePlan& plan, PassState& pass)
      : plan_(plan),
        pass_(pass),
        lanes_(int(pass.schedule.lanes.size())),
        inputs_(*plan.device, plan.input, pass.source.type()),
        outputs_(*plan.device, plan.output, pass.sink.type()),
        readers_(pass.crew, *plan.device, plan.input, storage_of(pass.source), std::bind_front(&Lane::read, this)),
        writers_(pass.crew, *plan.device, plan.output, storage_of(pass.sink), std::bind_front(&Lane::write, this)) {}

  void run() {
    read_ahead();
    Workspace workspace(*plan_.device, plan_.layout);
    if (inputs_.size() == 0) workspace.queue().follow(*pass_.source.resident());
    if (outputs_.size() == 0) workspace.queue().follow(*pass_.sink.resident());
    for (; !ahead_.empty(); read_ahead()) {
      compute(ahead_.front(), workspace);
      ahead_.pop_front();
    }
    plan_.program->close(workspace);
    pass_.crew.wait([&] { return outputs_.all_idle(); });
  }

 private:
  struct Part {
    const Batch* batch;
    std::size_t number;
    const Cargo* cargo;  ///< Null where the device reads the source's own memory.
  };

  void read_ahead() {
    while (ahead_.size() < std::max<std::size_t>(inputs_.size(), 1)) {
      if (reading_ == nullptr || next_part_ == reading_->inputs.size()) {
        const std::size_t claimed = pass_.next_batch++;
        if (claimed >= pass_.schedule.batches.size()) return;
        reading_ = &pass_.schedule.batches[claimed];
        next_part_ = 0;
      }
      Cargo* cargo = inputs_.size() > 0 ? &inputs_.take(reading_->inputs[next_part_]) : nullptr;
      if (cargo != nullptr) readers_.send(*cargo);
      ahead_.push_back({reading_, next_part_++, cargo});
    }
  }

  void compute(const Part& part, Workspace& workspace) {
    const Batch& batch = *part.batch;
    const bool last = part.number + 1 == batch.inputs.size();
    if (part.number == 0 && outputs_.size() > 0) {
      pass_.crew.wait([&] { return outputs_.next_is_idle(); });
      result_ = &outputs_.take(batch.output);
    }
    pass_.crew.wait([&] { return part.cargo == nullptr || part.cargo->pending == 0; });
    const ConstArray input =
        part.cargo != nullptr ? part.cargo->array : crop(*pass_.source.resident(), batch.inputs[part.number]);
    const Array output = result_ != nullptr ? result_->array : crop(*pass_.sink.resident(), batch.output);

    pass_.clock.time("compute", lanes_, 0, [&] {
      workspace.queue().submit(
          [&] {
            plan_.program->add(batch, part.number, input, output, workspace);
            if (last) plan_.program->finish(batch, output, workspace);
          },
          pass_.crew.stop_token());
      workspace.queue().wait();
    });
    pass_.crew.check();  // Stopped kernels leave rubbish, which must not be written.
    if (last && result_ != nullptr) writers_.send(*result_);
    pass_.crew.advance(1.0 / double(batch.inputs.size() * pass_.schedule.batches.size()));
  }

  void read(const Box& piece, const Array& on_device, Cart& cart) const {
    const int threads = std::max(plan_.input.threads, 1) * lanes_;
    const Array on_host = cart.queue ? staged(cart, on_device) : on_device;
    pass_.clock.time("read", threads, bytes_in(on_host), [&] { pass_.source.read(piece, on_host); });
    if (cart.queue) transfer("upload", threads, on_host, on_device, *cart.queue);
  }

  void write(const Box& piece, const Array& on_device, Cart& cart) const {
    const int threads = std::max(plan_.output.threads, 1) * lanes_;
    const Array on_host = cart.queue ? staged(cart, on_device) : on_device;
    if (cart.queue) transfer("download", threads, on_device, on_host, *cart.queue);
    pass_.clock.time("write", threads, bytes_in(on_host), [&] { pass_.sink.write(piece, on_host); });
  }

  void transfer(std::string_view stage, int threads, const Array& from, const Array& to, Queue& queue) const {
    pass_.clock.time(stage, threads, bytes_in(from), [&] {
      queue.copy(from, to);
      queue.wait();
    });
  }

  const LanePlan& plan_;
  PassState& pass_;
  int lanes_;
  Ring inputs_;
  Ring outputs_;
  std::deque<Part> ahead_;
  const Batch* reading_ = nullptr;
  std::size_t next_part_ = 0;
  Cargo* result_ = nullptr;
  Porters readers_;  // After the rings, so that their threads end before the buffers go.
  Porters writers_;
};

}  // namespace

void run_lane(const LanePlan& plan, PassState& pass) { Lane(plan, pass).run(); }

}  // namespace raymill
