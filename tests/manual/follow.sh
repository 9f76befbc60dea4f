#!/usr/bin/env bash
# follow.sh PAGE [FOLDER]: does what the page says, in an empty folder or in a copy of FOLDER.
source "$(dirname "$0")/../shipping/common.sh"

page=$1
[[ -z ${2-} ]] || cp -r "$SOURCE/$2/." .
export CMAKE_PREFIX_PATH=$PREFIX CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
PATH=$PREFIX/bin:$(dirname "$CMAKE"):$PATH
# The pages show what g++ gives.
export CXX=g++
commands=0

# As one line, without the times and with this folder called /src.
comparable() { sed -E 's/[0-9]+\.[0-9]{2}\b/TIME/g' <<<"${1//"$(pwd -P)"//src}" | tr -s '\n ' ' '; }

# matches OUTPUT SHOWN
matches() {
  local pattern
  pattern=$(comparable "$2" | sed -E 's/[][\\.*^$+?(){}|]/\\&/g; s/ ?(\\\.){3} ?/.*/g')
  [[ $(comparable "$1") =~ ^$pattern$ ]]
}

# run COMMAND SHOWN STATUS, where STATUS is a number or `nonzero`
run() {
  local output status=0
  output=$(bash -o pipefail -c "$1" 2>&1 </dev/null) || status=$?
  [[ $status == "$3" || ($3 == nonzero && $status != 0) ]] ||
    fail "$place: '$1' exited with $status, not $3:"$'\n'"$output"
  matches "$output" "$2" || fail "$place: '$1' does not print what the page shows, but:"$'\n'"$output"
  ((++commands))
}

# run_console LAST_STATUS
run_console() {
  local line command='' shown=''
  for line in "${block[@]}"; do
    if [[ $line == '$ '* ]]; then
      [[ -z $command ]] || run "$command" "${shown%$'\n'}" 0
      command=${line#'$ '} shown=''
    else
      shown+=$line$'\n'
    fi
  done
  run "$command" "${shown%$'\n'}" "$1"
}

edit() {
  local before after text
  before=$(printf '%s\n' "${block[@]}" | sed '/^+/d; s/^.//')
  after=$(printf '%s\n' "${block[@]}" | sed '/^-/d; s/^.//')
  text=$(<"$1")
  [[ $text == *"$before"* ]] || fail "$place: $1 does not have the lines that this changes"
  printf '%s\n' "${text/"$before"/"$after"}" >"$1"
}

mapfile -t lines <"$SOURCE/$page"
for ((at = 0; at < ${#lines[@]}; ++at)); do
  [[ ${lines[at]} == '```'* ]] || continue
  place=$page:$((at + 1)) marks=${lines[at]#'```'} block=()
  while [[ ${lines[++at]} != '```' ]]; do block+=("${lines[at]}"); done
  case $marks in
    console) run_console 0 ;;
    'console status='*) run_console "${marks#*=}" ;;
    'diff file='*) edit "${marks#*=}" ;;
    *' file='*) printf '%s\n' "${block[@]}" >"${marks#*=}" ;;
  esac
done
((commands > 0)) || fail "$page has no commands"
echo "$page: $commands commands did as shown"
