# Writes FILES to OUTPUT as one string. Headers are respelt where C differs from C++ and no macro can bridge it.

set(program "")
foreach(file IN LISTS FILES)
  file(READ ${file} text)
  if(file MATCHES "\\.hpp$")
    string(REGEX REPLACE "\n(#pragma once|#include |namespace |}  // namespace)[^\n]*" "\n" text "\n${text}")
    string(REGEX REPLACE "\nstruct ([A-Za-z0-9]+) {" "\ntypedef struct \\1 \\1; struct \\1 {" text "${text}")
    string(REPLACE "\ninline constexpr " "\n__constant " text "${text}")
    string(REGEX REPLACE "static_cast<([A-Za-z]+)>\\(" "(\\1)(" text "${text}")
    string(REGEX REPLACE "([^A-Za-z0-9_])(float|int|unsigned|Index)\\(" "\\1(\\2)(" text "${text}")
    string(REGEX REPLACE "([^A-Za-z0-9_])(float|int|unsigned|Index)\\(" "\\1(\\2)(" text "${text}")  # One within another.
    string(SUBSTRING "${text}" 1 -1 text)
  endif()
  string(APPEND program "#line 1 \"${file}\"\n${text}")
endforeach()
file(WRITE ${OUTPUT}
  "namespace raymill::opencl {\nextern const char* const ${NAME}_text = R\"opencl(${program})opencl\";\n}\n")
