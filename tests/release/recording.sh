#!/usr/bin/env bash
# recording.sh FOLDER: the JDK's own tool finds every event of the stored recording.
source "$(dirname "$0")/common.sh"

run 0 "${JFR:-jfr}" print --json "$stored/recording.jfr"
jq '.recording.events | group_by(.type) | map({(.[0].type): length}) | add' <<<"$output" |
  diff -u "$stored/recording.json" - || fail "the recording has other events"
