# The oldest versions that build Tensorloupe, by the name of Debian's package. .ci/setup.sh reads these lines too.
set(minimum_g++ 11)
set(minimum_cmake 3.22)
set(minimum_qt6-base-dev 6.2)
set(minimum_libqcustomplot-dev 2.1)
set(minimum_libhwy-dev 1.0)
set(minimum_libfmt-dev 8.1)
set(minimum_libtbb-dev 2021)
# The kernels are C++20. With an older nvcc, the build goes on without CUDA.
set(minimum_nvcc 12)
