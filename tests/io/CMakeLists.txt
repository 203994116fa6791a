add_library(io-test-support STATIC frames.c libjpeg_reference.c scratch.c)
target_include_directories(io-test-support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(io-test-support PUBLIC pixlane-io JPEG::JPEG PkgConfig::CMOCKA Threads::Threads)

pixlane_test(io-flow SOURCES test_flow.c LIBRARIES io-test-support LABELS kernels)
pixlane_test(io-jpeg-files SOURCES test_jpeg_files.c LIBRARIES io-test-support)
pixlane_test(io-number-text SOURCES test_number_text.c ../../src/io/table/number_text.c
             LIBRARIES io-test-support pixlane-base)
pixlane_test(io-pictures SOURCES test_pictures.c LIBRARIES io-test-support LABELS kernels)
pixlane_test(io-tables SOURCES test_tables.c ../../src/graph/table.c
             LIBRARIES io-test-support pixlane-base LABELS threads)
pixlane_test(io-pnm SOURCES test_pnm.c LIBRARIES io-test-support)
pixlane_test(io-sink SOURCES test_sink.c LIBRARIES io-test-support LABELS threads)
pixlane_test(io-source SOURCES test_source.c LIBRARIES io-test-support LABELS threads)
pixlane_test(io-y4m-and-raw SOURCES test_y4m_and_raw.c LIBRARIES io-test-support)

if(PIXLANE_PNG)
  find_package(PNG 1.6.32 QUIET)
endif()
if(PNG_FOUND)
  pixlane_test(io-png SOURCES test_png.c LIBRARIES io-test-support PNG::PNG)
endif()

if(PIXLANE_TIFF)
  find_package(TIFF 4.1 QUIET)
endif()
if(TIFF_FOUND)
  pixlane_test(io-tiff-input SOURCES test_tiff_input.c tiff_files.c
               LIBRARIES io-test-support pixlane-base TIFF::TIFF LABELS threads)
  pixlane_test(io-tiff-output SOURCES test_tiff_output.c tiff_files.c
               LIBRARIES io-test-support pixlane-base TIFF::TIFF)
endif()
