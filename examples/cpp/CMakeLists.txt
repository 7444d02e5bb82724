# cmake -S examples/cpp -B examples-build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build examples-build
cmake_minimum_required(VERSION 3.25)
project(raymill_examples LANGUAGES CXX)

find_package(raymill 0.1 REQUIRED)

foreach(example center cone corrections hog parallel projectors register)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE raymill::raymill)
endforeach()

# Only a program with kernels of its own needs CUDA.
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake 3.25.1 does not know that nvcc has C++20.
  add_executable(stream stream.cu)
  set_target_properties(stream PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF)
  target_link_libraries(stream PRIVATE raymill::raymill)
endif()
