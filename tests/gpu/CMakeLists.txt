# Also built by `cmake -S gpu`, so nothing here may need Qt or another library.

if(standalone)
    # The CPU path and the sharing of chunks, from the source that the programs use.
    file(GLOB sources CONFIGURE_DEPENDS ../../model/reduce/*.cpp)
    foreach(name quant/simd_decoders runtime/scheduler runtime/scratch runtime/slow_reads runtime/spare_threads
                 tensor/decode)
        list(APPEND sources ../../model/${name}.cpp)
    endforeach()
    add_library(tl_model STATIC ${sources} ../../io/system/linux.cpp)
    target_include_directories(tl_model PRIVATE without_highway)
    target_compile_definitions(tl_model PRIVATE TL_PLAIN_THREADS)
    target_compile_options(tl_model PRIVATE -march=native -Wno-psabi)
    target_link_libraries(tl_model PUBLIC Threads::Threads)
endif()

add_library(reducer_contract STATIC ../reduce/contract.cpp ../reduce/plain_reducer.cpp)
target_link_libraries(reducer_contract PUBLIC tl_model)

# The sources of gpu/ again, as plain C++ against the emulator's cuda_runtime.h.
get_target_property(host_sources tl_gpu TL_HOST_SOURCES)
get_target_property(kernel_sources tl_gpu TL_KERNEL_SOURCES)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(emulator/grid.cpp PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O1")
add_library(emulated_gpu STATIC ${host_sources} ${kernel_sources} emulator/grid.cpp emulator/runtime.cpp)
target_include_directories(emulated_gpu PRIVATE emulator)
target_compile_definitions(emulated_gpu INTERFACE TL_EMULATED_CUDA)

add_executable(cuda_emulated suite_main.cpp)
target_link_libraries(cuda_emulated PRIVATE reducer_contract emulated_gpu)
add_test(NAME cuda_emulated COMMAND cuda_emulated)
set_tests_properties(cuda_emulated PROPERTIES LABELS threaded)

add_executable(modelled_benchmark EXCLUDE_FROM_ALL benchmark.cpp)
target_include_directories(modelled_benchmark PRIVATE emulator)
target_link_libraries(modelled_benchmark PRIVATE emulated_gpu tl_model)

get_target_property(device_sources tl_gpu SOURCES)
if(device_sources MATCHES "\\.cu")
    add_executable(cuda_device suite_main.cpp)
    target_link_libraries(cuda_device PRIVATE reducer_contract tl_gpu)
    add_test(NAME cuda_device COMMAND cuda_device)
    if(standalone)
        add_executable(cuda_benchmark benchmark.cpp)
        target_link_libraries(cuda_benchmark PRIVATE tl_gpu tl_model CUDA::cudart_static)
    endif()
else()
    add_test(NAME cuda_device COMMAND sh -c "echo 'SKIPPED: built without CUDA'; exit 77")
endif()
set_tests_properties(cuda_device PROPERTIES SKIP_RETURN_CODE 77)
