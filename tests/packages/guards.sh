#!/usr/bin/env bash
# Checks what ./dev and CMake say on a system that is too old. It installs nothing and uses no network.
root=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/packages/common.sh
source "$root/tests/packages/common.sh"
# shellcheck source=.ci/setup.sh
source "$root/.ci/setup.sh"

expect_no() {
    if grep -F -- "$1" "$2"; then fail "did not expect \"$1\" in $2"; fi
}

# make_system [PACKAGE=VERSION | PACKAGE=none | PACKAGE=provided]...
# The real apt then sees an empty system and an archive in a folder, where the other packages are new enough.
make_system() {
    local -A versions=()
    local entry package
    for package in "${build_packages[@]}" qt6-svg-plugins; do versions[$package]=9999-1; done
    for entry; do versions[${entry%%=*}]=${entry#*=}; done
    rm -rf system
    mkdir -p system/{archive,dpkg,lists/partial,cache,empty,bin}
    for package in "${!versions[@]}"; do
        case ${versions[$package]} in
        none) continue ;;
        provided) printf 'Package: renamed-%s\nProvides: %s\nVersion: 1\n' "$package" "$package" ;;
        *) printf 'Package: %s\nVersion: %s\n' "$package" "${versions[$package]}" ;;
        esac
        printf 'Architecture: all\nFilename: none.deb\nSize: 1\n\n'
    done >system/archive/Packages
    touch system/dpkg/status
    add_installed dpkg 1.21
    echo "deb [trusted=yes] file:$work/system/archive ./" >system/sources.list
    cat >system/apt.conf <<END
Dir::Etc { SourceList "$work/system/sources.list"; SourceParts "$work/system/empty"; Parts "$work/system/empty"; };
Dir::State { Lists "$work/system/lists"; status "$work/system/dpkg/status"; };
Dir::Cache "$work/system/cache";
APT::Get::Simulate "true";
APT::Sandbox::User "$(id -un)";
END
    printf '#!/bin/sh\nexec "$@"\n' >system/bin/sudo
    printf '#!/bin/sh\necho CMake is run >&2\n' >system/bin/cmake
    chmod +x system/bin/*
}

add_installed() {
    printf 'Package: %s\nStatus: install ok installed\nVersion: %s\nArchitecture: all\nMaintainer: -\nDescription: -\n\n' \
        "$@" >>system/dpkg/status
}

# expect_build STATUS
expect_build() {
    local status=0
    PATH=$work/system/bin:$PATH APT_CONFIG=$work/system/apt.conf DPKG_ADMINDIR=$work/system/dpkg "$root/dev" build \
        >said.txt 2>&1 || status=$?
    ((status == $1)) || fail "./dev build ended with $status:"$'\n'"$(<said.txt)"
}

names_all_that_is_too_old_before_it_installs() {
    make_system g++=4:11.2.0-1ubuntu1 cmake=3.22.1-1ubuntu1 qt6-base-dev=6.2.4+dfsg-2ubuntu1 libfmt-dev=8.1.1+ds1-2 \
        libtbb-dev=2021.5.0-7ubuntu2 libqcustomplot-dev=2.0.1+dfsg1-5 libhwy-dev=0.16.0-1 libcereal-dev=none
    expect_build 2
    expect 'libqcustomplot-dev is 2.0.1, and the build needs 2.1 or later.' said.txt
    expect 'libhwy-dev is 0.16.0, and the build needs 1.0 or later.' said.txt
    expect 'libcereal-dev is not among its packages.' said.txt
    [[ $(grep -c '^  [a-z0-9+-]* is ' said.txt) == 3 ]] || fail "it blames more than three packages"
    expect 'fresh_machine' said.txt
    expect_no 'Inst ' said.txt
    expect_no 'CMake is run' said.txt
}

looks_past_the_epoch_of_an_installed_package() {
    make_system
    add_installed g++ 4:9.3.0-1ubuntu2
    expect_build 2
    expect 'g++ is 9.3.0, and the build needs 11 or later.' said.txt
}

goes_on_where_all_is_new_enough() {
    make_system g++=4:13.2.0-7ubuntu1 libqcustomplot-dev=2.1.0+dfsg1-3.1build2 libhwy-dev=1.0.7-8.1build1 \
        libqt6svg6-dev=provided
    expect_build 0
    expect 'Inst libhwy-dev' said.txt
    expect 'CMake is run' said.txt
}

# make_nvcc BANNER. It refuses to compile, in the words with which nvcc 12.0 refuses GCC 13.
make_nvcc() {
    mkdir -p toolkit
    cat >toolkit/nvcc <<END
#!/bin/sh
[ "\$1" != --version ] || exec echo '$1'
echo 'host_config.h:132:2: error: #error -- unsupported GNU version! gcc versions later than 12 are not supported!' >&2
exit 1
END
    chmod +x toolkit/nvcc
}

# expect_cpu_build NOTE [OPTIONS OF CMAKE]
expect_cpu_build() {
    cmake -S "$root/gpu" -B build -G Ninja --log-level=WARNING "${@:2}" >log.txt 2>&1 || fail "$(<log.txt)"
    tr -s '\n ' ' ' <log.txt >said.txt
    expect "$1" said.txt
    grep -qx TL_HAS_CUDA:INTERNAL= build/CMakeCache.txt || fail "the build claims CUDA"
    expect no_cuda.cpp build/build.ninja
}

builds_for_the_cpu_with_an_unfit_nvcc() {
    unset CUDACXX CUDA_PATH
    make_nvcc 'Cuda compilation tools, release 11.5, V11.5.119'
    PATH=$work/toolkit:$PATH expect_cpu_build 'because nvcc is 11.5 and the kernels need 12 or later'
    make_nvcc 'Cuda compilation tools, release 12.0, V12.0.140'
    PATH=$work/toolkit:$PATH expect_cpu_build 'unsupported GNU version'
    CUDACXX=$work/toolkit/nvcc expect_cpu_build 'because nvcc 12.0 fails with'
    expect_cpu_build 'because nvcc 12.0 fails with' -DCMAKE_CUDA_COMPILER="$work/toolkit/nvcc"
    make_nvcc 'Segmentation fault'
    expect_cpu_build 'does not tell its version'
}

for check in names_all_that_is_too_old_before_it_installs looks_past_the_epoch_of_an_installed_package \
    goes_on_where_all_is_new_enough builds_for_the_cpu_with_an_unfit_nvcc; do
    $check
    echo "PASSED: $check"
done
