add_library(nvbuf-double STATIC double.c)
target_include_directories(nvbuf-double PUBLIC .)
target_link_libraries(nvbuf-double PRIVATE pixlane-base)

pixlane_test(nvbuf-adapter SOURCES adapter.c LIBRARIES nvbuf-double pixlane-testing LABELS kernels)

add_executable(nvbuf_upload ../../examples/nvbuf_upload.c)
target_link_libraries(nvbuf_upload PRIVATE nvbuf-double pixlane Threads::Threads)
