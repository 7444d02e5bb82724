#include "engine/lane.hpp"

#include <deque>
#include <optional>
#include <utility>

#include "core/view.hpp"
#include "device/cuda/unpack.hpp"
#include "engine/ferry.hpp"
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
  [[nodiscard]] bool next_is_idle() const { return !cargo_[turn_].moving; }
  [[nodiscard]] bool all_idle() const {
    return std::ranges::all_of(cargo_, [](const Cargo& cargo) { return !cargo.moving; });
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

/// Nothing once every batch is written. Until then another lane may fail or fall behind, which only time shows.
std::optional<Board::Claim> await_claim(std::size_t lane, PassState& pass, Crew& crew) {
  for (; !pass.board.finished(); crew.pause(std::chrono::microseconds(500))) {
    if (auto claim = pass.board.claim(lane)) return claim;
  }
  return std::nullopt;
}

Shape corner_of(const Box& box) { return {box[0].begin, box[1].begin, box[2].begin}; }

class Lane {
 public:
  Lane(std::size_t number, PassState& pass, Crew& crew)
      : number_(number),
        plan_(pass.schedule.lanes[number]),
        pass_(pass),
        crew_(crew),
        lanes_(int(pass.schedule.lanes.size())),
        inputs_(*plan_.device, plan_.input, pass.source.type()),
        outputs_(*plan_.device, plan_.output, pass.sink.type()),
        inbound_(*plan_.device, plan_.input, storage_of(pass.source), pass.clock),
        outbound_(*plan_.device, plan_.output, storage_of(pass.sink), pass.clock),
        readers_(crew, *plan_.device, plan_.input, storage_of(pass.source), std::bind_front(&Lane::read, this)),
        writers_(crew, *plan_.device, plan_.output, storage_of(pass.sink), std::bind_front(&Lane::write, this)) {}

  void run(const Board::Claim& first) {
    reading_ = first;
    read_ahead();
    try {
      Workspace workspace(*plan_.device, plan_.layout);
      if (inputs_.size() == 0) workspace.queue().follow(resident_input());
      if (outputs_.size() == 0) workspace.queue().follow(resident_output());
      for (; !ahead_.empty() || await_work(); read_ahead()) {
        if (ahead_.empty()) continue;
        compute(ahead_.front(), workspace);
        ahead_.pop_front();
      }
    } catch (const DeviceError& error) {
      // The rest may go on in smaller batches, so none is left half written.
      if (error.cause == DeviceError::Cause::out_of_memory) await_writers();
      throw;
    }
    await_writers();
  }

 private:
  struct Part {
    Board::Claim claim;
    std::size_t number;
    const Cargo* cargo;  ///< Null where the device reads the source's own memory.
  };

  [[nodiscard]] const Batch& batch_of(const Board::Claim& claim) const { return pass_.schedule.batches[claim.batch]; }
  [[nodiscard]] ConstArray resident_input() const { return pass_.source.resident().value_or(ConstArray{}); }
  [[nodiscard]] Array resident_output() const { return pass_.sink.resident().value_or(Array{}); }

  void await_writers() {
    crew_.wait([&] { return outputs_.all_idle(); });
  }

  bool await_work() {
    reading_ = lanes_ > 1 ? await_claim(number_, pass_, crew_) : std::nullopt;
    next_part_ = 0;
    return reading_.has_value();
  }

  void read_ahead() {
    while (ahead_.size() < std::max<std::size_t>(inputs_.size(), 1)) {
      if (!reading_ || next_part_ == batch_of(*reading_).inputs.size() || reading_->revoked.stop_requested()) {
        reading_ = pass_.board.claim(number_);
        next_part_ = 0;
      }
      if (!reading_) return;
      Cargo* cargo = inputs_.size() > 0 ? &inputs_.take(batch_of(*reading_).inputs[next_part_]) : nullptr;
      if (cargo != nullptr && !plan_.input.by_ferry) readers_.send(*cargo);
      ahead_.push_back({*reading_, next_part_++, cargo});
    }
  }

  void compute(Part& part, Workspace& workspace) {
    const Batch& batch = batch_of(part.claim);
    crew_.wait([&] { return part.cargo == nullptr || !part.cargo->moving; });
    if (part.claim.revoked.stop_requested() || (part.number == 0 && !begin(part.claim, workspace))) return;
    const ConstArray input =
        part.cargo != nullptr ? part.cargo->array : crop(resident_input(), batch.inputs[part.number]);
    const Array output = result_ != nullptr ? result_->array : crop(resident_output(), batch.output);
    const bool last = part.number + 1 == batch.inputs.size();
    if (plan_.input.by_ferry) inbound_.upload(resident_input(), *part.cargo, workspace.queue());

    const std::stop_callback on_stop(crew_.stop_token(), [&] { part.claim.revoked.request_stop(); });
    computing_ += pass_.clock.time("compute", lanes_, 0, workspace.queue(), [&] {
      workspace.queue().submit(
          [&] {
            plan_.program->add(batch, part.number, input, output, workspace);
            if (last) plan_.program->finish(batch, output, workspace);
          },
          part.claim.revoked.get_token());
      if (last && plan_.output.by_ferry) outbound_.download(*result_, workspace.queue());
      workspace.queue().wait();
    });
    crew_.check();  // Stopped kernels leave rubbish, which must not be written.
    if (lanes_ == 1) pass_.on_progress(1.0 / double(batch.inputs.size() * pass_.schedule.batches.size()));
    if (last) deliver(part.claim, workspace);
  }

  /// False if another lane has taken the batch over.
  bool begin(const Board::Claim& claim, const Workspace& workspace) {
    if (abandoned_) counted_ = plan_.program->counts(workspace);
    abandoned_ = true;
    computing_ = 0;
    if (outputs_.size() == 0) return pass_.board.secure(number_, claim.batch);
    crew_.wait([&] { return outputs_.next_is_idle(); });
    result_ = &outputs_.take(batch_of(claim).output);
    return true;
  }

  void deliver(const Board::Claim& claim, const Workspace& workspace) {
    const Counts so_far = plan_.program->counts(workspace);
    const Counts counts = so_far - std::exchange(counted_, so_far);
    abandoned_ = false;
    if (claim.revoked.stop_requested() || !pass_.board.commit(number_, claim.batch, computing_)) return;
    const auto arrived = [&pass = pass_, batch = claim.batch, counts, lanes = lanes_] {
      pass.pieces.forget(batch);
      pass.on_written(batch, counts);
      pass.board.note_written(batch);
      if (lanes > 1) pass.on_progress(1.0 / double(pass.schedule.batches.size()));
    };
    if (plan_.output.by_ferry) outbound_.write(pass_.sink);
    if (result_ == nullptr || plan_.output.by_ferry) return arrived();
    result_->batch = claim.batch;
    result_->arrived = arrived;
    writers_.send(*result_);
  }

  void read(const Cargo& cargo, const Box& piece, Cart& cart) const {
    const Array on_device = cargo.part(piece);
    const int threads = std::max(plan_.input.threads, 1) * lanes_;
    const Array on_host = cart.queue ? staged(cart, on_device) : on_device;
    Parcel parcel({cart.staging.get(), std::size_t(plan_.input.staging_bytes)});
    bool is_packed = plan_.device->backend() == Backend::cuda;
    pass_.clock.time("read", threads, bytes_in(on_host), [&] {
      is_packed = is_packed && pack_from(pass_.source, piece, on_device, parcel);
      if (!is_packed) pass_.source.read(piece, on_host);
    });
    if (is_packed) {
      pass_.clock.time("upload", threads, parcel.bytes(), [&] { is_packed = cuda::unpack(parcel, *cart.queue); });
      if (is_packed) return;
      pass_.source.read(piece, on_host);  // This names the damage.
    }
    // OpenCL leaves it undefined what two queues make of one buffer, even in different parts.
    std::unique_lock alone(cargo.filling, std::defer_lock);
    if (plan_.device->backend() == Backend::opencl) alone.lock();
    if (cart.queue) transfer("upload", threads, on_host, on_device, *cart.queue);
  }

  void write(const Cargo& cargo, const Box& piece, Cart& cart) const {
    if (pass_.pieces.has(cargo.batch, piece)) return;
    const Array on_device = cargo.part(piece);
    const int threads = std::max(plan_.output.threads, 1) * lanes_;
    const Array on_host = cart.queue ? staged(cart, on_device) : on_device;
    if (cart.queue) transfer("download", threads, on_device, on_host, *cart.queue);
    pass_.clock.time("write", threads, bytes_in(on_host), [&] { pass_.sink.write(piece, on_host); });
    pass_.pieces.add(cargo.batch, piece);
  }

  void transfer(std::string_view stage, int threads, const Array& from, const Array& to, Queue& queue) const {
    pass_.clock.time(stage, threads, bytes_in(from), queue, [&] {
      queue.copy(from, to);
      queue.wait();
    });
  }

  std::size_t number_;
  const LanePlan& plan_;
  PassState& pass_;
  Crew& crew_;
  int lanes_;
  Ring inputs_;
  Ring outputs_;
  std::deque<Part> ahead_;
  std::optional<Board::Claim> reading_;
  std::size_t next_part_ = 0;
  Cargo* result_ = nullptr;
  Counts counted_;          ///< What the kernels had counted before this batch.
  bool abandoned_ = false;  ///< The last batch was begun and not ended, so that is stale.
  double computing_ = 0;
  Ferry inbound_;
  Ferry outbound_;
  Porters readers_;  // After the rings, so that their threads end before the buffers go.
  Porters writers_;
};

}  // namespace

void WrittenPieces::add(std::size_t batch, const Box& piece) {
  const std::scoped_lock lock(mutex_);
  corners_[batch].insert(corner_of(piece));
}

void WrittenPieces::forget(std::size_t batch) {
  const std::scoped_lock lock(mutex_);
  corners_.erase(batch);
}

bool WrittenPieces::has(std::size_t batch, const Box& piece) const {
  const std::scoped_lock lock(mutex_);
  const auto found = corners_.find(batch);
  return found != corners_.end() && found->second.contains(corner_of(piece));
}

bool WrittenPieces::empty() const {
  const std::scoped_lock lock(mutex_);
  return corners_.empty();
}

void run_lane(std::size_t lane, PassState& pass, Crew& crew) {
  // A lane that never gets a batch takes no memory.
  if (const auto first = await_claim(lane, pass, crew)) Lane(lane, pass, crew).run(*first);
}

}  // namespace raymill
