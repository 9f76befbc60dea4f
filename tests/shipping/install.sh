#!/usr/bin/env bash
# Makes the installation that other tests use, and moves it, to a path with a space.
source "$(dirname "$0")/common.sh"

"$CMAKE" --install "$BUILD" --prefix first --component development >/dev/null
mv first "$PREFIX"
