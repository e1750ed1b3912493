# shellcheck shell=bash disable=SC2034 # The other scripts use the table.
# The licence notices that the packages owe, for .ci/package and the scripts that it calls.

# The packages whose code the static command line holds, with the SPDX name of each licence.
declare -A static_licences=(
    [libc6-dev]=LGPL-2.1-or-later [libstdc++6]='GPL-3.0-or-later WITH GCC-exception-3.1'
    [libarchive-dev]=BSD-2-Clause [libbz2-dev]=bzip2-1.0.6 [libcereal-dev]=BSD-3-Clause [libcli11-dev]=BSD-3-Clause
    [libeigen3-dev]=MPL-2.0 [libfmt-dev]=MIT [libhwy-dev]=Apache-2.0 [liblz4-dev]=BSD-2-Clause [liblzma-dev]=0BSD
    [libpcre2-dev]=BSD-3-Clause [libpng-dev]=libpng-2.0 [libtbb-dev]=Apache-2.0 [libzip-dev]=BSD-3-Clause
    [libzstd-dev]=BSD-3-Clause [nlohmann-json3-dev]=MIT [zlib1g-dev]=Zlib
)
if pkg-config --static --libs liblz4 2>/dev/null | grep -q xxhash; then static_licences[libxxhash-dev]=BSD-2-Clause; fi

# copy_notices FOLDER PACKAGES. It adds to what the folder holds.
copy_notices() {
    local folder=$1 package text
    mkdir -p "$folder/common-licenses"
    for package in "${@:2}"; do
        cp "/usr/share/doc/$package/copyright" "$folder/$package"
        # Debian's notices leave out the text of a common licence, and name its file.
        for text in /usr/share/common-licenses/*; do
            if grep -qwF "$text" "$folder/$package"; then cp "$text" "$folder/common-licenses"; fi
        done
    done
    list_sources_of_notices "$folder" >"$folder/SOURCES.txt"
}

list_sources_of_notices() {
    cat <<END
Each file here is the notice of a package of $(sed -n 's/^PRETTY_NAME="\(.*\)"/\1/p' /etc/os-release).
The texts to which they refer are in common-licenses.

The source of each is the source package that stands beside its name. On that system, "apt-get source NAME=VERSION"
fetches it, and the distribution's snapshot archive keeps the versions that have been replaced. Tensorloupe changes none
of that source, and .ci/package in its own source has the options with which it builds some of them again.

END
    # shellcheck disable=SC2016 # dpkg-query expands it.
    dpkg-query --show --showformat='${Package} ${source:Package}=${source:Version}\n' | sort -u |
        while read -r package source; do
            [[ ! -f $1/$package ]] || printf '%-28s %s\n' "$package" "$source"
        done
}

# copy_nvidia_licence DESTINATION NVCC
copy_nvidia_licence() {
    local toolkit file
    toolkit=$(dirname "$(realpath "$2")")/..
    # Where NVIDIA's installer, its Python wheels and Debian put it.
    for file in "$toolkit"/{EULA.txt,dist-info/nvidia_cuda_runtime*/licenses/License.txt} /usr/share/doc/nvidia-cuda-dev/copyright; do
        [[ -f $file ]] && cp "$file" "$1" && return
    done
    echo "The licence of the CUDA Toolkit was not found. Add it before you pass these packages on." >&2
}
