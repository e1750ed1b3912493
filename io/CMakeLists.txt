# libzip's own CMake package fails unless its command-line tools are installed.
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libzip libarchive zlib liblz4 liblzma libzstd libpng)
find_package(BZip2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/io/(system|wire)/[^/]+$")
add_library(tl_io STATIC ${sources})
target_link_libraries(tl_io PUBLIC tl_model PRIVATE nlohmann_json::nlohmann_json PkgConfig::codecs BZip2::BZip2)
target_compile_definitions(tl_io PRIVATE ZLIB_CONST)
tl_strict(tl_io)
add_subdirectory(recorder)
add_subdirectory(wire)
