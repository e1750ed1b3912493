# The programs again, linked so that they can be carried to another machine.
add_custom_target(portable_programs)

# CMake would add the shared libraries that a target of ours links, so ours are named as files.
function(tl_add_portable name objects)
    add_executable(${name} $<TARGET_OBJECTS:${objects}>)
    add_dependencies(${name} ${objects} tl_engine)
    add_dependencies(portable_programs ${name})
    target_link_directories(${name} PRIVATE $ENV{TL_STATIC_LIBRARIES})
    target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

set(engine $<TARGET_FILE:tl_engine> $<TARGET_FILE:tl_wire> $<TARGET_FILE:tl_io> $<TARGET_FILE:tl_model>)
set(static_libraries fmt hwy tbb zip archive)
list(TRANSFORM static_libraries REPLACE "(.+)" "-l:lib\\1.a")
set(codecs png z bz2 lz4 lzma zstd pcre2-8)
if(xxhash IN_LIST codecs_STATIC_LIBRARIES) # The lz4 of Debian 13 needs it.
    list(APPEND codecs xxhash)
endif()
list(TRANSFORM codecs REPLACE "(.+)" "-l:lib\\1.a" OUTPUT_VARIABLE static_codecs)
add_library(tl_older_glibc OBJECT ../resources/older_glibc.cpp)

tl_add_portable(tensorloupe-cli-static tl_cli -static ${engine} ${static_libraries} ${static_codecs})
target_sources(tensorloupe-cli-static PRIVATE ../gpu/no_cuda.cpp)
install(TARGETS tensorloupe-cli-static DESTINATION lib/tensorloupe)

# A static program cannot load NVIDIA's driver, so this one takes the C library from the system.
if(TL_HAS_CUDA)
    tl_add_portable(tensorloupe-cli-cuda tl_cli -no-pie -static-libstdc++ -static-libgcc tl_older_glibc ${engine} tl_gpu
                    ${static_libraries} ${static_codecs})
    install(TARGETS tensorloupe-cli-cuda DESTINATION lib/tensorloupe)
endif()

# .ci/package_window puts the shared libraries beside it. Qt loads most of the codecs too, so those stay shared.
if(TL_GUI)
    tl_add_portable(tensorloupe-portable tl_gui_main tl_older_glibc tl_resources $<TARGET_FILE:tl_gui>
                    $<TARGET_FILE:tl_views> ${engine} ${static_libraries} ${codecs} Qt6::Widgets
                    QCustomPlotQt6::QCustomPlotQt6)
    add_dependencies(tensorloupe-portable tl_gui)
    # Unlike RUNPATH, RPATH also holds for Qt's libraries and plugins, and comes before a user's LD_LIBRARY_PATH.
    target_link_options(tensorloupe-portable PRIVATE LINKER:--disable-new-dtags)
    set_target_properties(tensorloupe-portable PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                                          INSTALL_RPATH "$ORIGIN/../lib/tensorloupe/libraries")
endif()
