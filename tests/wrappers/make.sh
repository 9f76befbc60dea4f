#!/usr/bin/env bash
# Libraries, generators and a configure script by hand, under make.
source "$(dirname "$0")/common.sh"

cd c
export FENCEPOST_ARGS='check --json'
printf '%s probe.c -o .1 && ./.1\n' "$CC" >configure
expect 42 '^yes $' sh configure
make -f plain.mk
unset FENCEPOST_ARGS

for made in printed.h written.h; do
  [[ $(<"$made") == '#define SIZE 8' ]] || fail "the generator made $(<"$made")"
done
[[ $(<status.txt) == 42 ]] || fail "the build saw the status $(<status.txt)"
for program in with_archive with_shared; do
  holds "./$program"
  races "./$program" weakly
done
# A test with threads is searched under make as well.
expect 2 'data-race' make -f plain.mk --eval 'weak: ; ./with_shared weakly' weak
