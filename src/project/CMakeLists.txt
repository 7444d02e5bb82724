raymill_layer(project
  SOURCES plan.cpp sweeper.cpp cpu/kernels.cpp cpu/lines.cpp cpu/strips.cpp
  CUDA cuda/back.cu cuda/forward.cu cuda/kernels.cu cuda/lines.cu cuda/tensor.cu
  USES raymill_device)
