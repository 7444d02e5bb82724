find_package(CLI11 REQUIRED)

# What the program and its module both need. It must not link the library.
add_library(raymill_client STATIC console.cpp process.cpp)
target_include_directories(raymill_client PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(raymill_client PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

add_library(raymill_commands MODULE
  arguments.cpp commands.cpp many.cpp program.cpp reference.cpp report_file.cpp rtk_arguments.cpp)
set_target_properties(raymill_commands PROPERTIES
  PREFIX "" OUTPUT_NAME raymill-commands DEFINE_SYMBOL "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(raymill_commands PRIVATE raymill_client raymill::raymill raymill_viewer_loader CLI11::CLI11)
# Each exported symbol would cost a search at every start.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(raymill_commands PRIVATE "LINKER:--version-script=${exports}" LINKER:--no-undefined)
set_property(TARGET raymill_commands PROPERTY LINK_DEPENDS ${exports})

add_executable(raymill main.cpp)
target_link_libraries(raymill PRIVATE raymill_client)
add_dependencies(raymill raymill_commands)
add_custom_command(TARGET raymill POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink raymill $<TARGET_FILE_DIR:raymill>/rtkfdk)

# Nothing here is hot, so a quick build counts for more.
set_property(TARGET raymill raymill_client raymill_commands APPEND PROPERTY COMPILE_OPTIONS -O1)
