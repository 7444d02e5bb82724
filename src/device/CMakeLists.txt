raymill_layer(device SOURCES workspace.cpp cpu/cpu_device.cpp USES raymill_core TBB::tbb hwy::hwy)
add_subdirectory(cpu)
