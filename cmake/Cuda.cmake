# Sets RAYMILL_WITH_CUDA and the flags of every kernel.

# 90a has Hopper's asynchronous tensor cores. Newer cards compile the PTX of 80 on first use.
set(RAYMILL_GPU_CODE "75;80;90a;80-ptx" CACHE STRING "GPU architectures to compile for")

set(RAYMILL_WITH_CUDA OFF)
if(RAYMILL_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT RAYMILL_CUDA OR NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT CUDAToolkit_FOUND)
  message(STATUS "raymill: building without CUDA")
  return()
endif()

set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
set(CMAKE_CUDA_ARCHITECTURES OFF)
enable_language(CUDA)
set(RAYMILL_WITH_CUDA ON)
add_compile_definitions(RAYMILL_WITH_CUDA)

# CMake 3.25.1 does not know that nvcc has C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG")
string(APPEND CMAKE_CUDA_FLAGS " --extended-lambda --expt-relaxed-constexpr")
# 554 is about a conversion to const that its `requires` clause has already ruled out.
string(APPEND CMAKE_CUDA_FLAGS " -diag-suppress=554")
foreach(code IN LISTS RAYMILL_GPU_CODE)
  if(code MATCHES "(.*)-ptx")
    string(APPEND CMAKE_CUDA_FLAGS " -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1}")
  else()
    string(APPEND CMAKE_CUDA_FLAGS " -gencode=arch=compute_${code},code=sm_${code}")
  endif()
endforeach()
