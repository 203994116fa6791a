add_executable(camera_upload camera_upload.c)
target_link_libraries(camera_upload PRIVATE pixlane Threads::Threads)
add_executable(yuv_to_jpeg yuv_to_jpeg.c)
target_link_libraries(yuv_to_jpeg PRIVATE pixlane Threads::Threads)

add_executable(video_to_jpeg video_to_jpeg.c)
target_link_libraries(video_to_jpeg PRIVATE pixlane-io)
