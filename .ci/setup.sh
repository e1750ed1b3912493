# shellcheck shell=bash
# Installing and building, for ./dev and the scripts beside this one. They set $root first.
: "${root:?}"

venv=${XDG_CACHE_HOME:-$HOME/.cache}/tensorloupe/venv

# With paths taken as relative, the build folders share what they compile alike.
export CCACHE_BASEDIR=$root

build_packages=(
    g++ cmake ninja-build ccache pkg-config
    qt6-base-dev qt6-qpa-plugins libqt6svg6-dev libgl-dev libqcustomplot-dev fonts-dejavu-core
    nlohmann-json3-dev libzip-dev zlib1g-dev liblz4-dev libzstd-dev libtbb-dev libhwy-dev libcli11-dev libfmt-dev
    libpcre2-dev libpng-dev libarchive-dev liblzma-dev libbz2-dev libcereal-dev libeigen3-dev
)

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu; make sure that you have the likes of: $*" >&2
        return
    fi
    local installed missing=() sudo=()
    # A package may be there under another name that provides it.
    installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides} \n' | grep '^installed' | tr ', ' '\n')
    for package; do
        grep -qxF "$package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_build_packages() {
    install_packages "${build_packages[@]}"
    # The plugins that draw SVG icons come with the library in Debian 12, and in a package of their own in Debian 13.
    if command -v dpkg-query >/dev/null && ! dpkg-query --search '*/qt6/plugins/*/libqsvg.so' &>/dev/null; then
        install_packages qt6-svg-plugins
    fi
}

install_python_packages() {
    local requirements=$root/tests/interop/requirements.txt
    cmp -s "$requirements" "$venv/requirements.txt" && return
    install_packages python3 python3-venv
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$requirements"
    cp "$requirements" "$venv/requirements.txt"
}

# build PRESET [TARGETS]
build() {
    install_build_packages
    (
        cd "$root" || exit
        cmake --preset "$1" --log-level=WARNING ${CI:+-DTL_WERROR=ON} >/dev/null
        cmake --build --preset "$1" --parallel "$(nproc)" ${2:+--target "${@:2}"}
    )
}
