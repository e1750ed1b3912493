set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS engine/*.cpp)
add_library(tl_engine STATIC ${engine_sources})
target_link_libraries(tl_engine PUBLIC tl_wire)
tl_strict(tl_engine)

find_package(CLI11 REQUIRED)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(tl_cli OBJECT ${cli_sources})
target_link_libraries(tl_cli PUBLIC tl_engine PRIVATE CLI11::CLI11)
tl_strict(tl_cli)
# Wiring gains nothing from more optimisation, which takes much longer to compile.
set(light_optimisation $<$<CONFIG:Release>:-O1>)
target_compile_options(tl_cli PRIVATE ${light_optimisation})
add_executable(tensorloupe-cli)
target_link_libraries(tensorloupe-cli PRIVATE tl_cli tl_gpu)

if(TL_GUI)
    # A library, so that the tests drive the same window.
    file(GLOB_RECURSE gui_sources CONFIGURE_DEPENDS gui/*.cpp gui/*.h)
    list(FILTER gui_sources EXCLUDE REGEX /main\\.cpp$)
    add_library(tl_gui STATIC ${gui_sources})
    set_target_properties(tl_gui PROPERTIES AUTOMOC ON)
    target_link_libraries(tl_gui PUBLIC tl_views tl_engine)
    tl_strict(tl_gui)
    target_compile_options(tl_gui PRIVATE ${light_optimisation})

    add_library(tl_gui_main OBJECT gui/main.cpp)
    target_link_libraries(tl_gui_main PUBLIC tl_gui)
    tl_strict(tl_gui_main)
    add_executable(tensorloupe)
    target_link_libraries(tensorloupe PRIVATE tl_gui_main tl_resources)
endif()

# .ci/package builds the static libraries that Debian lacks, and names their folder.
if(DEFINED ENV{TL_STATIC_LIBRARIES})
    include(portable.cmake)
endif()
