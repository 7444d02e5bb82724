raymill_layer(filter SOURCES response.cpp cpu.cpp gap_weights.cpp CUDA cuda_rows.cu USES raymill_device)
