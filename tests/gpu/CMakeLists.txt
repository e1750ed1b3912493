# Also built by `cmake -S gpu`, so nothing here may need Qt or another library.

add_library(reducer_contract STATIC ../reduce/contract.cpp ../reduce/plain_reducer.cpp)
target_link_libraries(reducer_contract PUBLIC Threads::Threads)

# The sources of gpu/ again, as plain C++ against the emulator's cuda_runtime.h.
get_target_property(host_sources tl_gpu TL_HOST_SOURCES)
get_target_property(kernel_sources tl_gpu TL_KERNEL_SOURCES)
set_source_files_properties(${kernel_sources} block_decoding.cu PROPERTIES LANGUAGE CXX SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(emulator/grid.cpp PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O1")
add_library(emulated_gpu STATIC ${host_sources} ${kernel_sources} emulator/grid.cpp emulator/runtime.cpp)
target_include_directories(emulated_gpu PRIVATE emulator)
target_compile_definitions(emulated_gpu INTERFACE TL_EMULATED_CUDA)

add_executable(cuda_emulated suite_main.cpp block_decoding.cu)
target_include_directories(cuda_emulated PRIVATE emulator)
target_link_libraries(cuda_emulated PRIVATE reducer_contract emulated_gpu)
add_test(NAME cuda_emulated COMMAND cuda_emulated)
set_tests_properties(cuda_emulated PROPERTIES LABELS threaded)

get_target_property(device_sources tl_gpu SOURCES)
if(device_sources MATCHES "\\.cu")
    add_executable(cuda_device suite_main.cpp)
    target_link_libraries(cuda_device PRIVATE reducer_contract tl_gpu block_decoding)
    add_test(NAME cuda_device COMMAND cuda_device)
    if(standalone)
        add_executable(cuda_benchmark benchmark.cu)
        set_target_properties(cuda_benchmark PROPERTIES CUDA_STANDARD 20)
        target_link_libraries(cuda_benchmark PRIVATE tl_gpu Threads::Threads)
    endif()
else()
    add_test(NAME cuda_device COMMAND sh -c "echo 'SKIPPED: built without CUDA'; exit 77")
endif()
set_tests_properties(cuda_device PROPERTIES SKIP_RETURN_CODE 77)
