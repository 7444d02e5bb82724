# Debian and Ubuntu ship pocketfft's header inside python3-pythran.
find_path(RAYMILL_POCKETFFT_DIR pocketfft.hpp REQUIRED
          PATHS /usr/lib/python3/dist-packages/pythran/pythonic/numpy/fft
          DOC "The folder that holds pocketfft.hpp")
target_include_directories(raymill_device SYSTEM PRIVATE ${RAYMILL_POCKETFFT_DIR})
target_sources(raymill_device PRIVATE fft.cpp lanes.cpp stream.cpp team.cpp)
