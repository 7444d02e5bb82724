# Writes to OUTPUT a definition of page_file() that holds the text of FILES.

set(texts)
set(entries)
foreach(path IN LISTS FILES)
  file(READ ${path} text)
  cmake_path(GET path FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} constant)
  string(APPEND texts "constexpr std::string_view ${constant} = R\"raymill_page(${text})raymill_page\";\n")
  string(APPEND entries "  if (name == \"${name}\") return ${constant};\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"viewer/page.hpp\"

${texts}
std::string_view raymill::viewer::page_file(std::string_view name) {
${entries}  return {};
}
")
