add_subdirectory(gpu)

find_package(Qt6 ${minimum_qt6-base-dev} REQUIRED COMPONENTS Test)
find_package(ZLIB REQUIRED)

add_library(test_support STATIC support/files.cpp support/program.cpp support/suite.cpp support/tensors.cpp
                                support/tour.cpp)
target_link_libraries(test_support PUBLIC tl_engine Qt6::Test nlohmann_json::nlohmann_json PRIVATE ZLIB::ZLIB)
target_compile_definitions(test_support PUBLIC TL_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               TL_PROGRAM_DIR="${PROJECT_BINARY_DIR}/bin")

# One program for all the *_test.cpp files of some folders, and a CTest test for each file.
function(tl_add_suites program main)
    list(TRANSFORM ARGN APPEND /*_test.cpp OUTPUT_VARIABLE patterns)
    file(GLOB suites CONFIGURE_DEPENDS ${patterns})
    add_executable(${program} ${main} ${suites})
    set_target_properties(${program} PROPERTIES AUTOMOC ON)
    target_link_libraries(${program} PRIVATE test_support)
    # Optimising the tests themselves costs more time than it saves.
    target_compile_options(${program} PRIVATE -O0)
    foreach(suite ${suites})
        cmake_path(GET suite STEM name)
        add_test(NAME ${name} COMMAND ${program} ${name})
        set_tests_properties(${name} PROPERTIES LABELS ${program} TIMEOUT 600)
    endforeach()
endfunction()


tl_add_suites(engine_tests support/engine_main.cpp model compare io cli)
add_dependencies(engine_tests tensorloupe-cli)

tl_add_suites(concurrency_tests support/engine_main.cpp engine reduce runtime)
target_include_directories(concurrency_tests PRIVATE gpu/emulator)
target_sources(concurrency_tests PRIVATE ../app/gui/kit/job.cpp)
target_link_libraries(concurrency_tests PRIVATE reducer_contract emulated_gpu tensorloupe::recorder)

add_executable(read_limit EXCLUDE_FROM_ALL bench/read_limit.cpp)
target_link_libraries(read_limit PRIVATE Threads::Threads)
add_library(slow_reads MODULE EXCLUDE_FROM_ALL bench/slow_reads.cpp)

add_custom_target(threaded_tests)
add_dependencies(threaded_tests concurrency_tests cuda_emulated)

if(TL_GUI)
    tl_add_suites(window_tests support/window_main.cpp launch views window)
    target_sources(window_tests PRIVATE support/driver.cpp support/layout_faults.cpp $<TARGET_OBJECTS:tl_resources>)
    target_link_libraries(window_tests PRIVATE tl_gui)
    add_executable(emulated_cli)
    target_link_libraries(emulated_cli PRIVATE tl_cli emulated_gpu)
    set(emulated ${CMAKE_CURRENT_BINARY_DIR}/emulated)
    set_target_properties(emulated_cli PROPERTIES OUTPUT_NAME tensorloupe-cli RUNTIME_OUTPUT_DIRECTORY ${emulated})
    target_compile_definitions(window_tests PRIVATE TL_EMULATED_PROGRAM_DIR="${emulated}")
    add_dependencies(window_tests tensorloupe tensorloupe-cli emulated_cli)
    set_tests_properties(ssh_test PROPERTIES SKIP_REGULAR_EXPRESSION "SKIP +: ")
    add_test(NAME layout_test_at_scale_2 COMMAND window_tests layout_test)
    set_tests_properties(layout_test_at_scale_2 PROPERTIES LABELS window_tests TIMEOUT 600 ENVIRONMENT QT_SCALE_FACTOR=2)

    # Each suite again, with the engine in another process.
    file(GLOB suites CONFIGURE_DEPENDS window/*_test.cpp)
    foreach(suite ${suites})
        cmake_path(GET suite STEM name)
        add_test(NAME ${name}_served COMMAND window_tests ${name})
        set_tests_properties(${name}_served PROPERTIES LABELS window_tests TIMEOUT 600 ENVIRONMENT TL_SERVED_ENGINE=1)
    endforeach()

    add_executable(window_bench EXCLUDE_FROM_ALL bench/window_bench.cpp support/driver.cpp $<TARGET_OBJECTS:tl_resources>)
    target_link_libraries(window_bench PRIVATE test_support tl_gui)
endif()
