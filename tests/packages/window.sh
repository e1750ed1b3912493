#!/usr/bin/env bash
# Tries the window's download, without a display and on that of DISPLAY. Usage: window.sh PACKAGES
# shellcheck source=tests/packages/common.sh
source "$(dirname "$0")/common.sh"
unset QT_QPA_PLATFORM WAYLAND_DISPLAY

folder=$work/'my programs'
mkdir "$folder" links
tar -xzf "$1"/tensorloupe-[0-9]*.tar.gz --strip-components=1 -C "$folder"
ln -s "$folder"/bin/tensorloupe{,-cli} links
PATH=$work/links:$PATH
samples=$folder/share/tensorloupe/samples private=$folder/lib/tensorloupe

try_command_line tensorloupe-cli "$samples"
try_command_line "$private/tensorloupe-cli-static" "$samples"
expect_no_cuda "$folder/bin/tensorloupe" "$private"/{libraries/*,plugins/*/*}

DISPLAY='' take_screenshot tensorloupe "$samples" offscreen.png

# Conda and CUDA set LD_LIBRARY_PATH, and the Qt there must not be taken.
mkdir other_qt
echo 'not a library' | tee other_qt/libQt6{Core,Svg}.so.6 >/dev/null
LD_LIBRARY_PATH=$work/other_qt LD_DEBUG=libs LD_DEBUG_OUTPUT=loader take_screenshot tensorloupe "$samples" x11.png
sed -n 's/.*calling init: //p' "$(grep -l libQt6Core loader.*)" >loaded.txt
for plugin in platforms/libqxcb.so iconengines/libqsvgicon.so; do expect "$private/plugins/$plugin" loaded.txt; done
# Where there is a libXcursor, Qt takes the desktop's pointers from it.
allowed='/(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|expat|nss_\w+|Xcursor|Xfixes|Xrender))\.so'
if grep -vF "$folder" loaded.txt | grep -Ev "$allowed"; then fail "the window takes these from the system"; fi

# On a system without fonts, the picture has text only by those of the download.
echo "<fontconfig><cachedir>$work/cache</cachedir></fontconfig>" >no_fonts.conf
export FONTCONFIG_FILE=$work/no_fonts.conf
take_screenshot tensorloupe "$samples" text.png
rm -r "$folder/share/tensorloupe/fonts"
tensorloupe "$samples"/{reference,port}.safetensors --screenshot boxes.png 2>/dev/null
(($(wc -c <text.png) > $(wc -c <boxes.png) * 5 / 4)) || fail "the fonts of the download draw no text"

licences=$folder/share/doc/tensorloupe/licences
expect_notices "$licences" common-licenses/{GPL,LGPL}-3 fonts-dejavu-core libxcb1
for source in qt6-base qt6-svg qt6-wayland qcustomplot icu; do expect " $source=" "$licences/SOURCES.txt"; done
tar -tzf "$licences/../source.tar.gz" tensorloupe/app/gui/main.cpp >/dev/null
grep 'needs glibc' "$folder/README.txt"
# What Debian 12 builds must suit the glibc and the libstdc++ of Ubuntu 22.04.
if grep -q 'Debian GNU/Linux 12' "$licences/SOURCES.txt"; then
    expect 'glibc 2.35 or later, libstdc++ with GLIBCXX_3.4.30' "$folder/README.txt"
fi
echo "The window's download works."
