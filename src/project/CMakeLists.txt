raymill_layer(project
  SOURCES plan.cpp sweeper.cpp cpu/kernels.cpp cpu/lines.cpp cpu/strips.cpp
  CUDA cuda/back.cu cuda/forward.cu cuda/kernels.cu cuda/lines.cu cuda/tensor.cu
  USES raymill_device)

# Otherwise nvcc turns a switch into a tree of branches.
set_source_files_properties(cuda/back.cu PROPERTIES COMPILE_OPTIONS
  $<$<VERSION_GREATER_EQUAL:$<CUDA_COMPILER_VERSION>,12.4>:--jump-table-density=0>)
