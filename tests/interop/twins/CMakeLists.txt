# Built against the installed recorder, as a user's project would be.
cmake_minimum_required(VERSION 3.22)
project(Twins LANGUAGES CXX)
find_package(tensorloupe REQUIRED)

add_executable(port ../../../resources/samples/port.cpp)
add_executable(same_bytes same_bytes.cpp)
foreach(program port same_bytes)
    target_link_libraries(${program} PRIVATE tensorloupe::recorder)
    target_compile_options(${program} PRIVATE -Wall -Wextra -Werror)
endforeach()
