find_package(CLI11 REQUIRED)
add_executable(raymill
  arguments.cpp commands.cpp console.cpp main.cpp many.cpp process.cpp reference.cpp report_file.cpp rtk_arguments.cpp)
add_custom_command(TARGET raymill POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink raymill $<TARGET_FILE_DIR:raymill>/rtkfdk)
target_link_libraries(raymill PRIVATE raymill::raymill CLI11::CLI11 fmt::fmt)
# Nothing here is hot, so a quick build counts for more.
target_compile_options(raymill PRIVATE -O1)
target_link_libraries(raymill PRIVATE raymill_viewer_loader)
