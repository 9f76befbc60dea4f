#!/usr/bin/env bash
# The seam costs nothing: with the compiler $1 at -O2, it gives the instructions of std::atomic.
source "$(dirname "$0")/common.sh"

instructions() {
  "$compiler" "${native[@]}" -O2 "$@" -c "$here/operations.cpp" -o operations.o
  objdump --disassemble --reloc operations.o
}

compiler=$1
instructions -DSTANDARD >standard.txt
instructions >seam.txt
expect 0 '<push>:.*<take_all>:.*<handshake>:' cat standard.txt
diff -u standard.txt seam.txt || fail "the seam changes the instructions"
