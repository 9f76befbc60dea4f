#!/usr/bin/env bash
# The C++ blocks of every page compile against an installation, and do as they are marked.
source "$(dirname "$0")/../shipping/common.sh"

awk -f "$SOURCE/tests/manual/samples.awk" "$SOURCE"/README.md "$SOURCE"/docs/*.md
configure ../manual/samples build -DCMAKE_PREFIX_PATH="$PREFIX" -DSAMPLES="$SCRATCH"
"$CMAKE" --build build
build/production
build/checked
