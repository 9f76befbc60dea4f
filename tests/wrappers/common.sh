# shellcheck shell=bash
# Sourced by each test here, in place of ../shipping/common.sh.
source "$(dirname "${BASH_SOURCE[0]}")/../shipping/common.sh"

cp -r "$SOURCE"/tests/wrappers/{c,cxx,googletest} .
PATH=$PREFIX/bin:$(dirname "$CMAKE"):$PATH
export CC=fencepost-cc CXX=fencepost-c++
unset FENCEPOST_ARGS FENCEPOST_MODE FENCEPOST_CC FENCEPOST_CXX

holds() { expect 0 'main +rc11 +exhausted.* OK' "$@"; }
races() { expect 1 'data-race: .*mailbox\.c.*FAILED: main' "$@"; }

# with ARGUMENTS COMMAND...
with() { FENCEPOST_ARGS=$1 "${@:2}"; }

# The command that a failing program suggests last, pasted into a shell.
paste_replay() { bash -c "$("$@" 2>&1 | grep -o "FENCEPOST_ARGS='replay .*" | tail -1)"; }
