# Sets `has_cuda` if there is an nvcc that can build the kernels, and then `nvcc_version` and CMake's variables for the
# CUDA compilers. enable_language() would end the configure on an unfit nvcc, so that is tried here first.
function(tl_find_nvcc)
    set(nvcc ${CMAKE_CUDA_COMPILER})
    if(NOT nvcc)
        set(nvcc $ENV{CUDACXX})
    endif()
    if(NOT nvcc)
        unset(nvcc)
        find_program(nvcc nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin NO_CACHE)
    endif()
    if(NOT nvcc)
        return()
    endif()

    execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE banner ERROR_QUIET)
    if(NOT banner MATCHES "release ([0-9.]+)")
        message(WARNING "Building without CUDA, because ${nvcc} does not tell its version.")
        return()
    endif()
    set(version ${CMAKE_MATCH_1})
    if(version VERSION_LESS minimum_nvcc)
        message(WARNING "Building without CUDA, because nvcc is ${version} and the kernels need ${minimum_nvcc} or later.")
        return()
    endif()

    # Left to itself, nvcc may take another compiler than the one that links its code.
    set(host ${CMAKE_CUDA_HOST_COMPILER})
    if(NOT host)
        set(host $ENV{CUDAHOSTCXX})
    endif()
    if(NOT host)
        set(host ${CMAKE_CXX_COMPILER})
    endif()

    # The trial takes seconds, and ./dev configures on every call.
    set(pair "${nvcc} ${version} ${host} ${CMAKE_CXX_COMPILER_VERSION}")
    if(NOT pair STREQUAL TL_WORKING_NVCC)
        set(trial ${CMAKE_CURRENT_BINARY_DIR}/nvcc_trial)
        file(WRITE ${trial}.cu "#include <span>\n__global__ void kernel() {}\n")
        separate_arguments(flags UNIX_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}")
        execute_process(COMMAND ${nvcc} -ccbin=${host} ${flags} -std=c++20 -c ${trial}.cu -o ${trial}.o
                        RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
        if(NOT status EQUAL 0)
            string(REGEX MATCH "(error|fatal)[^!\n]*!?" reason "${output}")
            message(WARNING "Building without CUDA, because nvcc ${version} fails with ${host}:\n  ${reason}\n"
                            "For the GPU, install a newer CUDA Toolkit. Or delete ${CMAKE_BINARY_DIR}, and set CXX to "
                            "a compiler that this nvcc accepts.")
            return()
        endif()
        set(TL_WORKING_NVCC ${pair} CACHE INTERNAL "The compilers that passed the trial")
    endif()

    set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "CUDA compiler" FORCE)
    set(CMAKE_CUDA_HOST_COMPILER ${host} PARENT_SCOPE)
    set(nvcc_version ${version} PARENT_SCOPE)
    set(has_cuda ON PARENT_SCOPE)
endfunction()
