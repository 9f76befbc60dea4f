#!/usr/bin/env bash
# Without the load barrier's slow path, the collector's own check fails. It takes a cycle or two.
source "$(dirname "$0")/common.sh"

expect 1 'heap check failed' --seconds 60 --disable-slow-path
cat "$scratch/output"
