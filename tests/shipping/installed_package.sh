#!/usr/bin/env bash
# Separate projects find the installation, and use it.
source "$(dirname "$0")/common.sh"

found=-DCMAKE_PREFIX_PATH=$PREFIX

# The project's own sanitizer does not reach its models, which could not start under it.
configure own_models models "$found" -DCMAKE_CXX_FLAGS=-fsanitize=address
"$CMAKE" --build models
expect 0 'exhausted' models/own_models check mailbox.good
expect 1 'data-race.*models\.cpp:' models/own_models check mailbox.bad
expect 2 'mailbox\.unknown' models/own_models check mailbox.unknown

# Every command that the help lists has help of its own, with an example, and a row in the manual.
commands=$(models/own_models --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p')
expect 0 'check.*litmus' sort <<<"$commands"
for command in $commands; do
  expect 0 "Example: own_models $command " models/own_models "$command" --help
  grep -qE "^\| \[?\`$command " "$SOURCE/docs/command-line.md" || fail "the manual lacks $command"
done

configure_bare primitives_only bare "$found"
"$CMAKE" --build bare
bare/primitives_only

missing='needs.the.packages.libboost-context-dev.libfmt-dev'
expect 1 "$missing" configure_bare own_models bare_linked "$found"
expect 1 "$missing" configure_bare own_models bare_asked "$found" -DCOMPONENTS=checker

pc_file=$(find "$PREFIX" -name fencepost.pc)
PKG_CONFIG_PATH=$(dirname "$pc_file") pkg-config --cflags --libs fencepost |
  xargs "$CXX" -std=c++20 "$here/primitives_only/main.cpp" -o by_pkg_config
./by_pkg_config
