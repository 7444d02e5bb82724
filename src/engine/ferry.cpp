#include "engine/ferry.hpp"

#include "device/cpu/stream.hpp"
#include "device/cpu/team.hpp"

namespace raymill {

void Ferry::upload(const ConstArray& source, const Cargo& cargo, Queue& queue) {
  pin(cargo);
  for (const Piece& piece : pieces_) {
    // What lay in the cores' caches went up at a quarter of the bus's speed.
    share_out("read", piece,
              [&](const Box& box, const Array& staged) { cpu::stream_array(crop(source, box), staged); });
    queue.copy(piece.staged, cargo.part(piece.box));
  }
}

void Ferry::download(const Cargo& cargo, Queue& queue) {
  pin(cargo);
  for (const Piece& piece : pieces_) queue.copy(cargo.part(piece.box), piece.staged);
}

void Ferry::write(Sink& sink) const {
  for (const Piece& piece : pieces_) {
    share_out("write", piece, [&](const Box& box, const Array& staged) { sink.write(box, staged); });
  }
}

void Ferry::pin(const Cargo& cargo) {
  pieces_.clear();
  for (const Box& box : storage_.pieces(cargo.box, traffic_.piece_bytes)) {
    Buffer staging = device_.allocate_staging(storage_.bytes_in(box));
    const Array staged{.data = staging.get(), .type = cargo.array.type, .shape = shape_of(box)};
    pieces_.push_back({box, std::move(staging), staged});
  }
}

void Ferry::share_out(std::string_view stage, const Piece& piece,
                      const std::function<void(const Box&, const Array&)>& copy) const {
  constexpr Index share_bytes = Index{128} << 10;  // On 16 cores, 256 KB added 50 us to a job of 1 MB each way.
  const std::vector<Box> shares = storage_.pieces(piece.box, share_bytes);
  clock_.time(stage, 1, storage_.bytes_in(piece.box), [&] {
    cpu::for_each_item(std::ssize(shares),
                       [&](Index at) { copy(shares[at], crop(piece.staged, relative_to(shares[at], piece.box))); });
  });
}

}  // namespace raymill
