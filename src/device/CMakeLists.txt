pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
raymill_layer(device
  SOURCES affinity.cpp block_cache.cpp cards.cpp device.cpp pool.cpp workspace.cpp cpu/cpu_device.cpp
  CUDA cuda/context.cpp cuda/cuda_device.cpp cuda/discovery.cpp cuda/fft.cpp cuda/queue.cpp cuda/unpack.cu
  OPENCL opencl/context.cpp opencl/discovery.cpp opencl/disk_cache.cpp opencl/fft.cpp opencl/launch.cpp
         opencl/memory.cpp opencl/opencl_device.cpp opencl/programs.cpp opencl/queue.cpp
  USES raymill_core TBB::tbb hwy::hwy PkgConfig::HWLOC ${CMAKE_DL_LIBS})
if(RAYMILL_WITH_CUDA)
  target_link_libraries(raymill_device PUBLIC CUDA::cudart_static)
else()
  target_sources(raymill_device PRIVATE cuda/absent.cpp)
endif()
raymill_opencl_program(device preamble device/opencl/preamble.cl)
if(NOT RAYMILL_WITH_OPENCL)
  target_sources(raymill_device PRIVATE opencl/absent.cpp)
endif()
# VkFFT only writes text, so optimising its 30,000 lines would gain nothing.
set_source_files_properties(opencl/fft.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_subdirectory(cpu)
