add_library(serve-test-support STATIC client.c)
target_link_libraries(serve-test-support PUBLIC cli-test-support)

pixlane_test(serve-deliver SOURCES test_deliver.c LIBRARIES io-test-support)
pixlane_test(serve-guards SOURCES test_guards.c ../../cli/serve/guard.c ../../cli/serve/listener.c
             LIBRARIES serve-test-support pixlane-cli-parsers LABELS threads)
pixlane_test(serve-peers SOURCES test_peers.c ../video/server.c LIBRARIES serve-test-support)
pixlane_test(serve-streams SOURCES test_streams.c LIBRARIES serve-test-support LABELS threads)
add_dependencies(test-serve-streams camera-double)
if(NOT PIXLANE_SANITIZE)
  pixlane_test(serve-page SOURCES test_page.c browser.c LIBRARIES serve-test-support)
endif()
