# raymill::raymill: every layer in one shared library, which exports only what the public headers declare. Its CUDA
# runtime and its copies of others' templates can then neither replace the host program's nor be replaced by them.

file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/raymill/*.hpp)
set(exports ${PROJECT_BINARY_DIR}/exports.map)
add_custom_command(OUTPUT ${exports}
  COMMAND ${CMAKE_COMMAND} "-DHEADERS=${public_headers}" -DOUTPUT=${exports} -P ${CMAKE_CURRENT_LIST_DIR}/Exports.cmake
  DEPENDS ${public_headers} ${CMAKE_CURRENT_LIST_DIR}/Exports.cmake
  VERBATIM)

add_library(raymill_library SHARED ${exports})
add_library(raymill::raymill ALIAS raymill_library)
get_property(layers GLOBAL PROPERTY RAYMILL_LAYERS)
foreach(layer IN LISTS layers)
  target_sources(raymill_library PRIVATE $<TARGET_OBJECTS:${layer}>)
endforeach()
target_link_libraries(raymill_library PRIVATE ${layers})
target_link_options(raymill_library PRIVATE "LINKER:--version-script=${exports}" LINKER:--no-undefined LINKER:--as-needed)
target_compile_features(raymill_library INTERFACE cxx_std_20)
target_sources(raymill_library PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include FILES ${public_headers})

# Jobs are plain structs, so each minor version has its own ABI.
set_target_properties(raymill_library PROPERTIES
  OUTPUT_NAME raymill
  EXPORT_NAME raymill
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${exports})
