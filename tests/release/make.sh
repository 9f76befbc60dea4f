#!/usr/bin/env bash
# make.sh PREFIX FOLDER: fills FOLDER with what the release installed in PREFIX makes of
# FOLDER/sources. Run it once, when the release is made; see README.md.
set -euo pipefail

prefix=$(realpath "$1") here=$(realpath "$(dirname "$0")")
cd "$2"
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT

# What is stored names no directory of this machine.
CXX=g++ CXXFLAGS="-ffile-prefix-map=$PWD/sources/= -ffile-prefix-map=$prefix/= -ffile-prefix-map=$build=." \
  cmake -G Ninja -S "$here/maker" -B "$build" -DCMAKE_PREFIX_PATH="$prefix" -DSOURCES="$PWD/sources"
cmake --build "$build"

# violated COMMAND...: the command must find a violation.
violated() {
  local status=0
  "$@" || status=$?
  ((status == 1))
}

# tokens ENGINE: a line for each failure in the JSON of a check.
tokens() {
  jq -r --arg engine "$1" '.models[] | select(.engine == $engine and .failure) |
    [.name, .failure.kind, .failure.message, .failure.replay] | @tsv'
}

mkdir -p tokens shards
violated "$build/seam" check 'fails.*' --json >"$build/seam.json"
tokens rc11 <"$build/seam.json" >tokens/rc11.tsv
tokens relacy <"$build/seam.json" >tokens/relacy.tsv
violated "$build/instrumented" check --json | tokens rc11 >tokens/instrumented.tsv
"$build/seam" audit holds.mailbox --json |
  jq -r '.sites[].weakenings[] | [.model, .failure.kind, .failure.message, .failure.replay] | @tsv' \
    >tokens/overrides.tsv

"$build/seam" prove 'holds.*' --out ledger

for shard in 1 2; do
  "$build/seam" check 'holds.*' fails.race --shard $shard/2 --json >shards/$shard.json || (($? == 1))
done
violated "$build/seam" merge shards/{1,2}.json --json >shards/merged.json

"$prefix/bin/fencepost-collector" --seconds 0.05 --threads 2 --heap-mb 4 --record recording.jfr
jfr print --json recording.jfr |
  jq '.recording.events | group_by(.type) | map({(.[0].type): length}) | add' >recording.json

"$build/table" >table.bin
