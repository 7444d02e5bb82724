// The files that a registration writes.
#pragma once

#include <map>

#include "io/write/volume_sink.hpp"
#include "raymill/registration.hpp"
#include "registration/plan.hpp"

namespace raymill {

class RegisterOutputs {
 public:
  /// Begins every output, so that a job which could not write one is refused before it works.
  RegisterOutputs(const RegisterJob& job, const RegisterReport& report, std::span<const std::filesystem::path> inputs);

  /// Null unless the job asks for it.
  [[nodiscard]] Sink* aligned() const;

  /// Writes the rest. No earlier output is replaced before all are whole.
  void finish(const reg::Image& mean, const reg::Image& base, const reg::Image& repaired);

 private:
  [[nodiscard]] Shape maps_shape() const;
  void write_array(const std::filesystem::path& path, const ConstArray& array) const;

  const RegisterJob& job_;
  const RegisterReport& report_;
  std::map<std::filesystem::path, Staging> files_;
  std::map<std::filesystem::path, std::unique_ptr<VolumeSink>> volumes_;
};

/// The maps of a scan, or the track of a series.
std::string png_of_shifts(const RegisterReport& report);

/// Of a scan's points, with NaN for frames that are missing.
reg::Image map_of(const RegisterReport& report, float (*value)(const FrameShift&));

}  // namespace raymill
