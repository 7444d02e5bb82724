// A volume in files, of which earlier runs or other ranks may have written parts.
#pragma once

#include <utility>

#include "io/volume.hpp"
#include "io/write/counting_sink.hpp"
#include "io/write/staging.hpp"

namespace raymill {

class VolumeSink : public CountingSink {
 public:
  VolumeSink(Destination destination, const VolumeInfo& info, bool overwrite)
      : CountingSink(info.shape, info.type), staging_(std::move(destination), overwrite) {}

  [[nodiscard]] Staging& staging() { return staging_; }
  [[nodiscard]] const Staging& staging() const { return staging_; }

  /// Throws if a file that holds these slices is missing or cut off.
  virtual void require_files(const Range& slices) const = 0;

  virtual void read(const Box& box, const Array& into) const = 0;

  /// Whether adopted slices must be shown to `write` even if no wrapper needs them.
  [[nodiscard]] virtual bool needs_values() const { return false; }

  /// Takes over slices that one other process wrote, once this one has written all of its own. If they `will_be_shown`,
  /// they count when they pass through `write`, which stores nothing from now on.
  void adopt(const Range& slices, bool will_be_shown) {
    is_stored_ = true;
    take_over(slices);
    if (!will_be_shown) count_as_written(box_of(slices));
  }

  [[nodiscard]] Box box_of(const Range& slices) const { return {slices, Range{0, shape()[1]}, Range{0, shape()[2]}}; }

  /// What a guest does in place of `finish`.
  virtual void close() {}

  /// All of `finish` but the moves.
  void prepare() {
    if (std::exchange(is_prepared_, true)) return;
    require_whole();
    write_summary();
    close();
    staging_.prepare();
  }

  void finish() final {
    prepare();
    staging_.publish();
  }

 private:
  void store(const Box& box, const ConstArray& from) final {
    observe(box, from);
    if (!is_stored_) put(box, from);
  }

  virtual void put(const Box& box, const ConstArray& from) = 0;
  virtual void observe(const Box& /*box*/, const ConstArray& /*from*/) {}
  virtual void take_over(const Range& /*slices*/) {}
  virtual void write_summary() {}

  Staging staging_;
  bool is_prepared_ = false;
  bool is_stored_ = false;
};

/// `create_volume` with a choice of entry. Unless that is fresh, `info` must be that of the process which began it.
std::unique_ptr<VolumeSink> open_volume(const std::filesystem::path& path, const VolumeInfo& info, bool overwrite,
                                        Entry entry);

Destination volume_destination(const std::filesystem::path& path, const VolumeInfo& info = {.shape = {1, 1, 1}});

}  // namespace raymill
