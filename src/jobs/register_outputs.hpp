// The files that a registration writes.
#pragma once

#include "core/sink.hpp"
#include "raymill/registration.hpp"
#include "registration/plan.hpp"

namespace raymill {

class RegisterOutputs {
 public:
  /// Throws if any output could not be written. Changes nothing.
  RegisterOutputs(const RegisterJob& job, const RegisterReport& report, std::span<const std::filesystem::path> inputs);

  /// Null unless the job asks for it.
  [[nodiscard]] std::unique_ptr<Sink> create_aligned() const;

  /// Does nothing if the path is empty.
  void write_image(const std::filesystem::path& path, const reg::Image& image) const;
  void write_shifts() const;

 private:
  [[nodiscard]] Shape maps_shape() const;
  void write_array(const std::filesystem::path& path, const ConstArray& array, const char* unit) const;

  const RegisterJob& job_;
  const RegisterReport& report_;
  std::string provenance_;
};

/// The maps of a scan, or the track of a series.
void draw_shifts(const std::filesystem::path& path, const RegisterReport& report, bool overwrite);

/// Of a scan's points, with NaN for frames that are missing.
reg::Image map_of(const RegisterReport& report, float (*value)(const FrameShift&));

}  // namespace raymill
