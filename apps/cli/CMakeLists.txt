find_package(CLI11 REQUIRED)
add_executable(raymill arguments.cpp commands.cpp console.cpp main.cpp process.cpp reference.cpp report_file.cpp)
target_link_libraries(raymill PRIVATE raymill_jobs CLI11::CLI11 fmt::fmt)
# Nothing here is hot, so a quick build counts for more.
target_compile_options(raymill PRIVATE -O1)
