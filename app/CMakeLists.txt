set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(CLI11 REQUIRED)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tensorloupe-cli ${cli_sources})
target_link_libraries(tensorloupe-cli PRIVATE tl_io tl_gpu CLI11::CLI11)
tl_strict(tensorloupe-cli)

if(TL_GUI)
    # A library, so that the tests drive the same window.
    file(GLOB gui_sources CONFIGURE_DEPENDS gui/*.cpp gui/*.h)
    list(FILTER gui_sources EXCLUDE REGEX /main\\.cpp$)
    add_library(tl_gui STATIC ${gui_sources})
    set_target_properties(tl_gui PROPERTIES AUTOMOC ON)
    target_link_libraries(tl_gui PUBLIC tl_views tl_io tl_gpu)
    tl_strict(tl_gui)

    add_executable(tensorloupe gui/main.cpp $<TARGET_OBJECTS:tl_resources>)
    target_link_libraries(tensorloupe PRIVATE tl_gui)
    tl_strict(tensorloupe)
endif()
