set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(CLI11 REQUIRED)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(tl_cli OBJECT ${cli_sources})
target_link_libraries(tl_cli PUBLIC tl_io PRIVATE CLI11::CLI11)
tl_strict(tl_cli)
add_executable(tensorloupe-cli)
target_link_libraries(tensorloupe-cli PRIVATE tl_cli tl_gpu)

# One file for any Linux. .ci/package builds the static libraries that Debian lacks, and names their folder.
if(DEFINED ENV{TL_STATIC_LIBRARIES})
    add_executable(tensorloupe-cli-static $<TARGET_OBJECTS:tl_cli> ../gpu/no_cuda.cpp)
    add_dependencies(tensorloupe-cli-static tl_io)
    target_link_directories(tensorloupe-cli-static PRIVATE $ENV{TL_STATIC_LIBRARIES})
    target_link_libraries(tensorloupe-cli-static PRIVATE -static $<TARGET_FILE:tl_io> $<TARGET_FILE:tl_model>
                                                         fmt hwy tbb zip archive png z bz2 lz4 lzma zstd pcre2-8)
endif()

if(TL_GUI)
    # A library, so that the tests drive the same window.
    file(GLOB_RECURSE gui_sources CONFIGURE_DEPENDS gui/*.cpp gui/*.h)
    list(FILTER gui_sources EXCLUDE REGEX /main\\.cpp$)
    add_library(tl_gui STATIC ${gui_sources})
    set_target_properties(tl_gui PROPERTIES AUTOMOC ON)
    target_link_libraries(tl_gui PUBLIC tl_views tl_io tl_gpu)
    tl_strict(tl_gui)

    add_executable(tensorloupe gui/main.cpp $<TARGET_OBJECTS:tl_resources>)
    target_link_libraries(tensorloupe PRIVATE tl_gui)
    tl_strict(tensorloupe)
endif()
