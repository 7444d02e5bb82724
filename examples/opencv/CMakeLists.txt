# cmake -S examples/opencv -B inspect-build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build inspect-build
cmake_minimum_required(VERSION 3.25)
project(raymill_opencv_example LANGUAGES CXX)

find_package(raymill 0.1 REQUIRED)
find_package(Threads REQUIRED)
# OpenCV's own CMake files come only with all its modules, and this needs just the core.
find_path(OPENCV_HEADERS opencv2/core.hpp PATH_SUFFIXES opencv4 opencv5 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)

add_executable(inspect inspect.cpp)
target_include_directories(inspect SYSTEM PRIVATE ${OPENCV_HEADERS})
target_link_libraries(inspect PRIVATE raymill::raymill Threads::Threads ${OPENCV_CORE})
