raymill_layer(project
  SOURCES plan.cpp sweeper.cpp cpu/kernels.cpp cpu/lines.cpp cpu/rays.cpp
  CUDA cuda/kernels.cu cuda/lines.cu cuda/rays.cu cuda/tensor.cu
  USES raymill_device)
