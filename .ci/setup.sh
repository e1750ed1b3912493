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

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "Installing needs root, and there is no sudo. docs/install.md has packages that need neither." >&2
        return 2
    fi
}

# Prints those of the packages that are not installed.
missing_packages() {
    local installed package
    # A package may be there under another name that provides it.
    installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides} \n' | grep '^installed' | tr ', ' '\n')
    for package; do
        grep -qxF "$package" <<<"$installed" || echo "$package"
    done
}

update_package_lists() {
    [[ -n ${has_updated_lists:-} ]] || as_root apt-get update -qq
    has_updated_lists=1
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu; make sure that you have the likes of: $*" >&2
        return
    fi
    local missing
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# say_if_too_old PACKAGE VERSION
say_if_too_old() {
    local minimum version=${2#*:} # Without its epoch, a package's version is that of the software.
    minimum=$(awk -F '[() ]' -v name="minimum_$1" '$2 == name { print $3 }' "$root/resources/minimum_versions.cmake")
    if [[ -n $minimum ]] && dpkg --compare-versions "$version" lt "$minimum"; then
        echo "  $1 is ${version%%[-+~]*}, and the build needs $minimum or later."
    fi
}

# Prints a line for each of the packages that apt cannot install, or has only in too old a version.
say_what_apt_lacks() {
    local policy package version
    policy=$(LC_ALL=C apt-cache policy "$@")
    for package; do
        version=$(awk -v name="$package:" '/^[^ ]/ { is_it = $1 == name } is_it && $1 == "Candidate:" { print $2 }' <<<"$policy")
        if [[ -n $version && $version != '(none)' ]]; then
            say_if_too_old "$package" "$version"
        elif ! apt-get install --simulate "$package" &>/dev/null; then # Another package may provide it.
            echo "  $package is not among its packages."
        fi
    done
}

# Ends the script if the system's packages cannot build Tensorloupe, before any of them is installed.
check_build_packages() {
    local missing faults status package version
    mapfile -t missing < <(missing_packages "${build_packages[@]}")
    if ((${#missing[@]})); then
        echo "Looking up the ${#missing[@]} packages that the build lacks" >&2
        update_package_lists
    fi
    faults=$(
        dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Version}\n' "${build_packages[@]}" 2>/dev/null |
            while read -r status package version; do
                [[ $status != installed ]] || say_if_too_old "$package" "$version"
            done || true
        ((${#missing[@]} == 0)) || say_what_apt_lacks "${missing[@]}"
    )
    [[ -n $faults ]] || return 0
    cat >&2 <<END
This system cannot build Tensorloupe from its own packages, so nothing was installed:
$faults
The wheel and the window's download need none of these. This builds them in a Debian 12 of its own, in a new folder:
  sudo .ci/fresh_machine /var/tmp/tensorloupe bookworm packages
If you have newer libraries from elsewhere, run CMake yourself. docs/install.md describes both ways.
END
    exit 2
}

install_build_packages() {
    if command -v apt-get >/dev/null; then check_build_packages; fi
    install_packages "${build_packages[@]}"
    # The plugins that draw SVG icons come with the library in Debian 12, and in a package of their own in Debian 13.
    if command -v dpkg-query >/dev/null && ! dpkg-query --search '*/qt6/plugins/*/libqsvg.so' &>/dev/null; then
        install_packages qt6-svg-plugins
    fi
}

# make_venv FOLDER REQUIREMENTS
make_venv() {
    cmp -s "$2" "$1/requirements.txt" && return
    install_packages python3 python3-venv
    python3 -m venv --clear "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$2"
    cp "$2" "$1/requirements.txt"
}

install_python_packages() {
    make_venv "$venv" "$root/tests/interop/requirements.txt"
}

# configure PRESET
configure() {
    install_build_packages
    (cd "$root" && cmake --preset "$1" --log-level=WARNING ${CI:+-DTL_WERROR=ON} >/dev/null)
}

# build PRESET [TARGETS]
build() {
    configure "$1"
    (cd "$root" && cmake --build --preset "$1" --parallel "$(nproc)" ${2:+--target "${@:2}"})
}
