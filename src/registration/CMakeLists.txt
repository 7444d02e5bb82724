raymill_layer(registration
  SOURCES base.cpp calibration.cpp defects.cpp line_pattern.cpp maps.cpp plan.cpp rays.cpp shadows.cpp stuck_areas.cpp
    survey.cpp doubts.cpp exposure.cpp faults.cpp cpu/base_spectra.cpp cpu/desk.cpp cpu/matcher.cpp cpu/pixels.cpp
    cpu/spectrum.cpp cpu/statistics.cpp cpu/transform.cpp
  CUDA cuda/climb.cu cuda/fused.cu cuda/gather.cu cuda/general.cu cuda/line_group.cu cuda/matcher.cu cuda/pixels.cu
    cuda/whole.cu cuda/whole_lists.cu
  USES raymill_filter)
# -O2 does not vectorise loops of unknown length.
set_source_files_properties(base.cpp calibration.cpp defects.cpp line_pattern.cpp plan.cpp rays.cpp shadows.cpp
  stuck_areas.cpp doubts.cpp cpu/base_spectra.cpp cpu/pixels.cpp PROPERTIES COMPILE_OPTIONS -O3)
# The hardware's sines and roots are good to 1e-6, and the exact ones would cost more than the transforms.
target_compile_options(raymill_registration PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math>)
