// A pass that only copies, for testing the engine: slice s of the output is row s of every frame.
#pragma once

#include <atomic>
#include <numeric>

#include "core/fail.hpp"
#include "engine/runner.hpp"
#include "support/devices.hpp"

namespace raymill::test {

inline constexpr Shape scan_shape{50, 45, 1100};
inline constexpr Shape volume_shape{45, 50, 1100};
inline constexpr Index scan_bytes = count_of(scan_shape) * 4;

/// Throws on its nth call.
struct Fuse {
  mutable std::atomic<int> left = -1;
  const char* name;

  void burn() const {
    if (left-- == 0) fail("{} broke", name);
  }
};

class CopyPass final : public Pass {
 public:
  [[nodiscard]] Index items() const override { return scan_shape[1]; }
  [[nodiscard]] std::vector<Index> depths(const Device& /*device*/) const override { return {best_depth, 4, 2, 1}; }

  [[nodiscard]] Batch batch(const Range& rows) const override {
    Batch batch{.output = {rows, {0, scan_shape[0]}, {0, scan_shape[2]}}};
    const Range read = intersect(Range{rows.begin - halo, rows.end + halo}, Range{0, items()});
    for (const Range& frames : runs_of({0, scan_shape[0]}, frames_per_part))
      batch.inputs.push_back({frames, read, batch.output[2]});
    return batch;
  }

  [[nodiscard]] std::unique_ptr<Program> program(const Device& /*device*/, Index /*depth*/,
                                                 Layout& /*layout*/) const override {
    return std::make_unique<Copier>(*this);
  }

  Index halo = 0;
  Index best_depth = 8;
  Index frames_per_part = 20;
  Fuse fuse{.name = "kernel"};
  mutable std::atomic<Index> deepest = 0;

 private:
  struct Copier final : Program {
    explicit Copier(const CopyPass& pass) : pass(pass) {}

    void add(const Batch& batch, std::size_t part, const ConstArray& input, const Array& output,
             Workspace& workspace) override {
      pass.fuse.burn();
      const Box box{batch.inputs[part][0], batch.output[0], batch.output[2]};
      copied += count_of(box);
      workspace.queue().copy(swap_axes(crop(input, relative_to(box, batch.inputs[part]))),
                             crop(output, {Range{0, box[1].size()}, box[0], box[2]}));
    }
    void finish(const Batch& batch, const Array& /*output*/, Workspace& /*workspace*/) override {
      pass.deepest = std::max<Index>(pass.deepest, batch.output[0].size());
    }
    [[nodiscard]] Counts counts(const Workspace& /*workspace*/) const override { return {.repaired_samples = copied}; }

    const CopyPass& pass;
    Index copied = 0;
  };
};

/// Behaves as a file does, and counts what it decodes.
struct CountingSource final : Source {
  CountingSource() : values(count_of(scan_shape)) { std::iota(values.begin(), values.end(), 0.0F); }

  [[nodiscard]] Shape shape() const override { return scan_shape; }
  [[nodiscard]] DataType type() const override { return DataType::float32; }
  [[nodiscard]] Shape unit() const override { return chunk; }
  void read(const Box& box, const Array& into) const override {
    fuse.burn();
    decoded += storage_of(*this).bytes_touched(box);
    copy_array(crop(array(), box), into);
  }
  [[nodiscard]] ConstArray array() const { return {.data = values.data(), .shape = scan_shape}; }

  std::vector<float> values;
  Shape chunk{1, 1, 1};
  mutable std::atomic<Index> decoded = 0;
  Fuse fuse{.name = "source"};
};

struct FileLikeSink final : Sink {
  [[nodiscard]] Shape shape() const override { return volume_shape; }
  [[nodiscard]] DataType type() const override { return DataType::float32; }
  void write(const Box& box, const ConstArray& from) override {
    fuse.burn();
    copy_array(from, crop(host_array(values, volume_shape), box));
    written += count_of(box);
  }
  void finish() override {}

  std::vector<float> values = std::vector<float>(count_of(volume_shape), -1);
  std::atomic<Index> written = 0;
  Fuse fuse{.name = "sink"};
};

inline bool is_copy(const std::vector<float>& volume, const CountingSource& source) {
  std::vector<float> expected(volume.size());
  copy_array(swap_axes(source.array()), host_array(expected, volume_shape));
  return volume == expected;
}

}  // namespace raymill::test
