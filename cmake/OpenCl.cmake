# Sets RAYMILL_WITH_OPENCL. Only headers are needed: libOpenCL is loaded when it is first used.

set(RAYMILL_WITH_OPENCL OFF)
if(RAYMILL_OPENCL)
  find_path(RAYMILL_OPENCL_DIR CL/cl.h)
  find_path(RAYMILL_VKFFT_DIR vkFFT.h)
endif()
if(RAYMILL_OPENCL AND RAYMILL_OPENCL_DIR AND RAYMILL_VKFFT_DIR)
  set(RAYMILL_WITH_OPENCL ON)
  add_compile_definitions(RAYMILL_WITH_OPENCL)
  include_directories(SYSTEM ${RAYMILL_OPENCL_DIR} ${RAYMILL_VKFFT_DIR})
else()
  message(STATUS "raymill: building without OpenCL")
endif()

# Joins files, named from src/, into `raymill::opencl::NAME_text`, a `const char* const` in the layer's library.
function(raymill_opencl_program layer name)
  if(NOT RAYMILL_WITH_OPENCL)
    return()
  endif()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}_text.cpp)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedOpenCl.cmake)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/ OUTPUT_VARIABLE files)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} "-DFILES=${ARGN}" -DOUTPUT=${output} -P ${script}
    DEPENDS ${script} ${files}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/src
    VERBATIM)
  target_sources(raymill_${layer} PRIVATE ${output})
endfunction()
