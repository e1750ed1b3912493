set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(CLI11 REQUIRED)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tensorloupe-cli ${cli_sources})
target_link_libraries(tensorloupe-cli PRIVATE tl_io tl_gpu CLI11::CLI11)
tl_strict(tensorloupe-cli)
