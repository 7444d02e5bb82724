# `make wheel` gives scikit-build-core this project, which compiles nothing and installs from the build in RAYMILL_BUILD.
cmake_minimum_required(VERSION 3.25)
project(raymill_prebuilt LANGUAGES NONE)
install(SCRIPT ${RAYMILL_BUILD}/cmake_install.cmake COMPONENT wheel)
