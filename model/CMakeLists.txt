pkg_check_modules(model_libraries REQUIRED IMPORTED_TARGET eigen3 libhwy>=${minimum_libhwy-dev} libpcre2-8)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
# This is the lowest library, so it also holds the calls to the operating system.
add_library(tl_model STATIC ${sources} ../io/system/linux.cpp)
target_link_libraries(tl_model PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::model_libraries)
tl_strict(tl_model)
# In fmt 8, <fmt/format.h> may not come after a use of <fmt/core.h>, as it does where files are compiled as one unit.
if(fmt_VERSION VERSION_LESS 9)
    target_compile_options(tl_model PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-includefmt/format.h>)
endif()

if(TL_SANITIZE MATCHES thread)
    target_compile_definitions(tl_model PRIVATE TL_PLAIN_THREADS)
else()
    find_package(TBB ${minimum_libtbb-dev} REQUIRED)
    target_link_libraries(tl_model PRIVATE TBB::tbb)
endif()

# These loops over every element rely on the compiler's vectoriser, and are too slow to test without it.
set_source_files_properties(quant/packed_codes.cpp quant/simd_decoders.cpp reduce/simd_counts.cpp
                            reduce/simd_differences.cpp reduce/simd_moments.cpp reduce/census_taker.cpp
                            tensor/decode.cpp lora/row_product.cpp training/step_sums.cpp values/pooling.cpp
                            PROPERTIES COMPILE_OPTIONS $<IF:$<CONFIG:Debug>,-O1,-O3>)
# Unoptimised, this one too is slow to test.
set_source_files_properties(stats/quantiles.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Debug>:-O1>)
# Eigen is slow to compile, so it stays out of the unit that most edits rebuild.
set_source_files_properties(lora/update_figures.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_DEFINITIONS EIGEN_MPL2_ONLY)
