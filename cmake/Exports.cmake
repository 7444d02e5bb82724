# Writes to OUTPUT a linker version script for the classes and functions that HEADERS declare in namespace raymill.
# clang-format starts each of those at the left margin.

set(name "([A-Za-z_][A-Za-z0-9_]*)")
set(patterns)
foreach(header IN LISTS HEADERS)
  file(READ ${header} text)
  string(REGEX REPLACE "//[^\n]*|[][;]" "" text "${text}")
  string(REGEX MATCHALL "\n(class|struct) ${name} [{:f]|\n[A-Za-z][^\n(=]* ${name}\\(" declarations "${text}")
  foreach(declaration IN LISTS declarations)
    string(REGEX MATCH "${name}( .|\\()$" _ "${declaration}")
    string(LENGTH ${CMAKE_MATCH_1} length)
    set(mangled 7raymill${length}${CMAKE_MATCH_1})
    # Functions and members; const members; type information and virtual tables.
    list(APPEND patterns _ZN${mangled}* _ZNK${mangled}* _ZT[ISV]N${mangled}E)
  endforeach()
endforeach()

list(REMOVE_DUPLICATES patterns)
list(JOIN patterns ";\n    " lines)
file(WRITE ${OUTPUT} "{\n  global:\n    ${lines};\n  local: *;\n};\n")
