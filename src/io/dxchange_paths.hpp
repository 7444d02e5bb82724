// Where a DXchange file keeps things.
#pragma once

namespace raymill::dxchange {

inline constexpr const char* data = "/exchange/data";
inline constexpr const char* flats = "/exchange/data_white";
inline constexpr const char* darks = "/exchange/data_dark";
inline constexpr const char* theta = "/exchange/theta";
inline constexpr const char* rotation_start = "/process/acquisition/rotation/rotation_start";
inline constexpr const char* rotation_step = "/process/acquisition/rotation/rotation_step";
inline constexpr const char* flat_level = "/process/acquisition/flat_fields/flat_field_value";
inline constexpr const char* dark_level = "/process/acquisition/dark_fields/dark_field_value";
inline constexpr const char* energy = "/measurement/instrument/monochromator/energy";
inline constexpr const char* distance = "/measurement/instrument/detector_motor_stack/setup/z";

/// At the sample. The detector's own `pixel_size` is the camera's, before magnification.
inline constexpr const char* pixel_size = "/measurement/instrument/detection_system/objective/resolution";

}  // namespace raymill::dxchange
