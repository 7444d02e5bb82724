# With RAYMILL_SANITIZE, one Clang build serves the C++ tests and the fuzzers. All that is not a sanitizer here saves time.

set(ignored ${CMAKE_CURRENT_LIST_DIR}/sanitize-ignore.txt)
add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fsanitize-ignorelist=${ignored}
                    -gline-tables-only -march=native -Wno-pass-failed)
add_compile_definitions(_GLIBCXX_ASSERTIONS HWY_COMPILE_ONLY_STATIC)
add_link_options(-fsanitize=address,undefined -fuse-ld=lld)

# Parsing the standard library takes half of an unoptimised compilation. A precompiled header suits only one level.
foreach(level O0 O1)
  file(CONFIGURE OUTPUT ${level}.cpp CONTENT "")
  add_library(raymill_headers_${level} OBJECT ${PROJECT_BINARY_DIR}/${level}.cpp)
  target_compile_options(raymill_headers_${level} PRIVATE -${level})
  target_link_libraries(raymill_headers_${level} PRIVATE fmt::fmt)
  target_precompile_headers(raymill_headers_${level} PRIVATE
    <algorithm> <array> <atomic> <chrono> <cmath> <condition_variable> <filesystem> <fstream> <functional> <future> <map>
    <memory> <mutex> <numeric> <optional> <random> <ranges> <set> <span> <sstream> <string> <thread> <variant> <vector>
    <fmt/format.h>)
endforeach()

# Overrides the optimisation of the targets in `folder` and below. Only what loops over pixels gets any.
function(raymill_sanitize_targets folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "STATIC_LIBRARY|EXECUTABLE")
      continue()
    endif()
    set(level O1)
    if(target MATCHES "^raymill_(core|io|options|pyhst|rtk|fuzz)$")
      set(level O0)
      target_compile_options(${target} PRIVATE
        -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp -fsanitize-coverage-ignorelist=${ignored})
    elseif(target MATCHES "^raymill_(cluster|engine|jobs)$" OR type STREQUAL EXECUTABLE)
      set(level O0)
    endif()
    target_precompile_headers(${target} REUSE_FROM raymill_headers_${level})
    if(type STREQUAL EXECUTABLE)  # The header does not go with -fPIE.
      set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
      target_compile_options(${target} PRIVATE -fPIC)
      target_link_options(${target} PRIVATE -pie)
    endif()

    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder} NORMALIZE)
      get_source_file_property(own ${source} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
      # A source's options come last. One that has some for its loops cannot share the precompiled header.
      if(own MATCHES "-O3|-f")
        set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
        set_property(SOURCE ${source} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS -O1)
      else()
        set_property(SOURCE ${source} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS -${level})
      endif()
    endforeach()
  endforeach()

  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    raymill_sanitize_targets(${child})
  endforeach()
endfunction()

cmake_language(DEFER CALL raymill_sanitize_targets ${PROJECT_SOURCE_DIR})
