raymill_layer(hog
  SOURCES grouping.cpp plan.cpp pyramid.cpp setup.cpp cpu/blocks.cpp cpu/rows.cpp cpu/sums.cpp cpu/tables.cpp cpu/worker.cpp
  CUDA cuda/blocks.cu cuda/sums.cu cuda/tiling.cpp cuda/upload.cpp cuda/worker.cpp
  USES raymill_device)
# formulas.hpp says why nothing is contracted. Its selections vectorise only where nothing may trap.
target_compile_options(raymill_hog PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>" "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false;-ftz=true>")
set_source_files_properties(cpu/blocks.cpp cpu/rows.cpp cpu/sums.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
