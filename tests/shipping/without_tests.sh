#!/usr/bin/env bash
# With the tests off, Fencepost builds and installs its two programs, and needs no test's package.
source "$(dirname "$0")/common.sh"

# configure_itself DIRECTORY ARGUMENT...
configure_itself() {
  configure ../.. "$@" --no-warn-unused-cli -DFENCEPOST_BUILD_TESTS=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_{GTest,rapidcheck}=ON
}

# The programs that a build would link, in order and each followed by a space.
programs() { ninja -C "$1" -t commands | sed -n 's|.* -o bin/\([^ ]*\) .*|\1|p' | sort | tr '\n' ' '; }

configure_itself full
expect 0 '^fencepost fencepost-c.. fencepost-cc fencepost-inspect $' programs full

# They take minutes to compile, and have been compiled from these files already.
mkdir -p full/bin
cp "$BUILD"/bin/fencepost{,-inspect} full/bin
"$CMAKE" --install full --prefix installed --component Unspecified
expect 0 '^fencepost fencepost-inspect $' ls installed/bin
expect 0 '^fencepost [0-9]' installed/bin/fencepost --version
expect 0 '^fencepost-inspect [0-9]' installed/bin/fencepost-inspect --version

expect 0 'fencepost-inspect is left out.*libelf-dev' \
  configure_itself no_elfutils -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON
expect 0 '^fencepost fencepost-c.. fencepost-cc $' programs no_elfutils

configure_itself full -DFENCEPOST_BUILD_PROGRAMS=OFF
# The compiler wrappers are part of the checker.
expect 0 '^fencepost-c.. fencepost-cc $' programs full

configure_bare ../.. bare -DFENCEPOST_BUILD_CHECKER=OFF -DFENCEPOST_BUILD_TESTS=OFF \
  -DCMAKE_DISABLE_FIND_PACKAGE_{GTest,rapidcheck,PkgConfig}=ON
[[ -z $(ninja -C bare -t commands) ]] || fail "the primitives alone have something to build"
"$CMAKE" --install bare --prefix headers >/dev/null
expect 0 'sync\.hpp' ls headers/include/fencepost
