#!/usr/bin/env bash
# Probes, and a shared library from libtool.
source "$(dirname "$0")/common.sh"

cd c
autoreconf --install 2>/dev/null
expect 0 'the probe gave 42, and a long has 8 bytes' with 'audit --json' ./configure
make check
holds cat test.log
races ./test weakly
