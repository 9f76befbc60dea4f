#!/usr/bin/env bash
# counterexamples.sh FENCEPOST
#
# Under each engine, every counterexample here has only the program's own names and says why it
# fails, and nine in ten fit in 30 lines.
set -euo pipefail

for engine in rc11 relacy; do
  "$1" check 'known_bugs.*' --engine "$engine" --verbose | awk '
    function end_section() {
      if (name == "") return
      total++
      if (lines <= 30) short++; else print name, "takes", lines, "lines"
      if (!explained) { print name, "does not say why"; bad = 1 }
      name = ""
    }
    /^--- / { end_section(); if (/: failed$/) name = $2; lines = explained = 0 }
    name != "" { lines++ }
    /^  Why: / { explained = 1 }
    / replay fp1-/ { end_section(); next }
    name != "" && /<|0x| [acmvp][0-9]+([ :]|$)/ { print name, "has no name in:", $0; bad = 1 }
    END {
      print short + 0, "of", total + 0, "fit in 30 lines"
      exit bad || total == 0 || short * 10 < total * 9
    }'
done
