raymill_layer(rtk SOURCES adaptors.cpp files.cpp reader.cpp rtkfdk.cpp USES raymill_jobs)
