pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)

file(GLOB page CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT page.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=page.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${page} embed.cmake
  VERBATIM)
add_library(raymill_viewer_page STATIC ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
target_include_directories(raymill_viewer_page PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)

add_library(raymill_viewer MODULE
  connections.cpp fence.cpp full_run.cpp http.cpp pictures.cpp session.cpp settings.cpp viewer.cpp)
set_target_properties(raymill_viewer PROPERTIES
  PREFIX "" OUTPUT_NAME raymill-viewer DEFINE_SYMBOL "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_options(raymill_viewer PRIVATE LINKER:--no-undefined)
target_include_directories(raymill_viewer PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(raymill_viewer
  PRIVATE raymill::raymill raymill_viewer_page PkgConfig::httplib fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

# Only the loops over pixels are hot; for the rest, a quick build counts for more.
target_compile_options(raymill_viewer PRIVATE -O1)
set_source_files_properties(pictures.cpp PROPERTIES COMPILE_OPTIONS -O3)

add_library(raymill_viewer_loader STATIC loader.cpp)
target_include_directories(raymill_viewer_loader PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(raymill_viewer_loader PUBLIC raymill::raymill PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(raymill_viewer_loader raymill_viewer)
