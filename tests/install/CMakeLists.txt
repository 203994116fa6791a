# A user's project, which prefix.sh builds against an installed pixlane.
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(pixlane 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user PRIVATE pixlane::io)
