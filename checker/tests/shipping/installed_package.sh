#!/usr/bin/env bash
# Separate projects find an installation, which has been moved, and use it.
source "$(dirname "$0")/common.sh"

"$CMAKE" --install "$BUILD" --prefix first --component development >/dev/null
mv first "moved prefix"
prefix="$SCRATCH/moved prefix"
found=-DCMAKE_PREFIX_PATH=$prefix

configure own_models models "$found"
"$CMAKE" --build models
expect 0 'exhausted' models/own_models check mailbox.good
expect 1 'data-race.*models\.cpp:' models/own_models check mailbox.bad
expect 2 'mailbox\.unknown' models/own_models check mailbox.unknown

configure_bare primitives_only bare "$found"
"$CMAKE" --build bare
bare/primitives_only

missing='needs.the.packages.libboost-context-dev.libfmt-dev'
expect 1 "$missing" configure_bare own_models bare_linked "$found"
expect 1 "$missing" configure_bare own_models bare_asked "$found" -DCOMPONENTS=checker

pc_file=$(find "$prefix" -name fencepost.pc)
PKG_CONFIG_PATH=$(dirname "$pc_file") pkg-config --cflags --libs fencepost |
  xargs "$CXX" -std=c++20 "$here/primitives_only/main.cpp" -o by_pkg_config
./by_pkg_config
