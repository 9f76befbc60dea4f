# shellcheck shell=bash disable=SC2034,SC2154 # ci/mutate and its two parts share their variables.
# Reads faults, and plants them in a copy of the headers.
#
# Compiling is most of the cost, so each fault goes in beside the code that it replaces, behind a
# switch. Then a test is compiled once, however many faults it is run against.

faults=() planted=() stale=()
declare -A summary_of header_of old_of new_of tests_of

# A checksum, so that adding a fault changes no other, and a compiler cache keeps its hits.
number_of() { cksum <<<"$1" | cut -d ' ' -f 1; }

read_faults() {
  local file suite number key rest fault header
  for file; do
    suite=$(basename "$file" .txt) number=0 fault='' header=''
    while IFS=$' \t\r' read -r key rest || [[ $key ]]; do
      ((++number))
      key=${key#$'\xef\xbb\xbf'}
      [[ $fault || $key != [-+] ]] || die "$file:$number: '$key' comes before any fault"
      case $key in
        '' | '#'*) ;;
        tests) tests_of[$suite]+=" $rest" ;;
        in) header=$rest ;;
        fault)
          [[ $rest =~ ^([a-z0-9_]+):\ (.+)$ ]] || die "$file:$number: expected 'fault NAME: SUMMARY'"
          fault=$suite.${BASH_REMATCH[1]}
          [[ $header ]] || die "$file:$number: no 'in HEADER' comes before this fault"
          [[ ! ${header_of[$fault]-} ]] || die "$file:$number: two faults are named $fault"
          faults+=("$fault")
          summary_of[$fault]=${BASH_REMATCH[2]//|/\\|} header_of[$fault]=$header
          old_of[$fault]='' new_of[$fault]=''
          ;;
        -) old_of[$fault]+=${old_of[$fault]:+ }$rest ;;
        +) new_of[$fault]+=${new_of[$fault]:+ }$rest ;;
        *) die "$file:$number: a line starts with tests, in, fault, - or +, not '$key'" ;;
      esac
    done <"$file"
    [[ ${tests_of[$suite]-} ]] || die "$file: it has no 'tests' line"
  done
}

# shellcheck disable=SC2053 # The filter is a glob.
choose_faults() {
  (($#)) || return 0
  local fault filter chosen=()
  local -A used=()
  for fault in "${faults[@]}"; do
    local wanted=false
    for filter; do
      [[ $fault != $filter ]] || wanted=true used[x$filter]=1
    done
    ! $wanted || chosen+=("$fault")
  done
  for filter; do [[ ${used[x$filter]-} ]] || die "no fault matches '$filter'; they are in ci/faults/"; done
  faults=("${chosen[@]}")
}

# Sets `found` to the one place in the text that matches the code, however its lines are broken.
find_once() {
  local text=$1 pattern
  # shellcheck disable=SC2016 # The dollar is one of the characters to escape.
  pattern=$(sed -E 's/[][\\.*^$+?(){}|]/\\&/g; s/[[:space:]]+/[[:space:]]*/g' <<<"$2")
  [[ $pattern && $text =~ $pattern ]] || return 1
  found=${BASH_REMATCH[0]}
  [[ ! ${text#*"$found"} =~ $pattern ]]
}

# Marks every place before it writes any new code, which might match another fault's old code.
plant_in() {
  local copy=$scratch/include/fencepost/$1 text='' fault found marked=() switch
  [[ ! -f $copy ]] || text=$(sed -E 's|^ *//.*||; s|  // .*||' "$copy")
  for fault in "${@:2}"; do
    if find_once "$text" "${old_of[$fault]}"; then
      text=${text/"$found"/"@$fault<$found>$fault@"}
      marked+=("$fault")
    else
      echo "$fault no longer applies: $1 must hold this once, and not across the edge of another" \
        "fault: ${old_of[$fault]}" >&2
      stale+=("$fault")
    fi
  done
  for fault in "${marked[@]}"; do
    switch="::mutation::is_on($(number_of "$fault"))"
    if [[ ${old_of[$fault]} == *[\;\}] ]]; then
      text=${text/"@$fault<"/"{ if ($switch) { ${new_of[$fault]} } else { "}
      text=${text/">$fault@"/" } }"}
    else
      text=${text/"@$fault<"/"($switch ? (${new_of[$fault]}) : ("}
      text=${text/">$fault@"/"))"}
    fi
  done
  [[ ! -f $copy ]] || printf '%s\n' "$text" >"$copy"
}

plant_faults() {
  local fault header in_header
  local -A done_already=()
  rm -rf "${scratch:?}"/{include,logs,objects}
  mkdir -p "$scratch"/{logs,objects}
  cp -r primitives/include "$scratch/"
  for fault in "${faults[@]}"; do
    header=${header_of[$fault]}
    [[ ! ${done_already[$header]-} ]] || continue
    done_already[$header]=1
    mapfile -t in_header < <(faults_in "$header")
    plant_in "$header" "${in_header[@]}"
  done
  for fault in "${faults[@]}"; do
    [[ " ${stale[*]} " == *" $fault "* ]] || planted+=("$fault")
  done
}

# The longest first, so that one fault may lie inside another.
faults_in() {
  local fault
  for fault in "${faults[@]}"; do
    [[ ${header_of[$fault]} != "$1" ]] || echo "${#old_of[$fault]} $fault"
  done | sort -rn | cut -d ' ' -f 2
}
