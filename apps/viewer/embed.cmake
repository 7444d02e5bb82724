# Writes to OUTPUT a definition of page_file() that holds the text of FILES.

set(entries)
foreach(path IN LISTS FILES)
  file(READ ${path} text)
  cmake_path(GET path FILENAME name)
  string(APPEND entries "  if (name == \"${name}\") return R\"raymill_page(${text})raymill_page\";\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"viewer/page.hpp\"

std::string_view raymill::viewer::page_file(std::string_view name) {
${entries}  return {};
}
")
