#!/usr/bin/env bash
# Probes, a generator and a shared library, with Clang and a TSan job's options.
source "$(dirname "$0")/common.sh"

export FENCEPOST_CC=clang
with '--json' meson setup build c
with '--json' ninja -C build
[[ $(<build/size.h) == '#define SIZE 8' ]] || fail "the generator made $(<build/size.h)"
meson test -C build
races build/mailbox_test weakly
