#!/usr/bin/env bash
# The strict ledger of a user who builds on a primitive takes that primitive's sites as proved, and
# links to the installed proofs. The user's own sites get no such credit, whatever they are called.
source "$(dirname "$0")/common.sh"

"$CMAKE" -G Ninja -S "$here/own_ledger" -B build -DCMAKE_PREFIX_PATH="$PREFIX" >/dev/null
"$CMAKE" --build build

for program in build/on_the_seam build/unmodified; do
  [[ -x $program ]] || continue
  expect 0 'proved' "$program" prove --out "$program.proofs" --strict
  link=$(sed -n 's|^\[site-[^]]*\]: \(.*\)#site-stack.*|\1|p' "$program.proofs/fencepost.md" | head -n 1)
  [[ -f $program.proofs/${link//%20/ } ]] || fail "the link to the proof leads nowhere: $link"
done
expect 0 'stack.pop_all +acquire +proved' build/on_the_seam audit
expect 1 'stack.pop_all +acquire +removable' env BORROWS_A_NAME=1 build/on_the_seam audit
