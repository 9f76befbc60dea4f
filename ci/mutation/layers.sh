# shellcheck shell=bash disable=SC2034,SC2154 # ci/mutate and its two parts share their variables.
# Builds one suite's tests against the planted headers, and runs each layer of them.

layers=(rc11 properties relacy stress)
stress_seconds=1
most_kilobytes=$((4 << 20))
baseline_limit=600
model_limit=10
read -ra compiler <<<"${CXX:-c++}"
declare -A seconds_of

# link_program NAME FLAGS LIBRARIES SOURCE...
link_program() {
  local name=$1 flags libraries source object objects=()
  read -ra flags <<<"$2"
  read -ra libraries <<<"$3"
  for source in "${@:4}"; do
    object=$scratch/objects/${source//\//_}.o
    objects+=("$object")
    [[ -f $object ]] ||
      "${compiler[@]}" -std=c++20 -O0 -w -include ci/mutation/switch.hpp -I"$scratch/include" \
        "${flags[@]}" -c "$source" -o "$object" || die "$source does not compile with the faults in"
  done
  "${compiler[@]}" "${objects[@]}" "${libraries[@]}" -pthread -o "$scratch/$name"
}

build_suite() {
  local checked="-DFENCEPOST_CHECKED -I$checker_headers" rapid='-lrapidcheck -lgtest'
  local checker="-L$checker_libraries -lfencepost_checker -lboost_context -lfmt -ldw -ldl"
  local sources source models=() scenarios=() properties=() stress=() recordings=() inspector=()
  read -ra sources <<<"${tests_of[$1]}"
  for source in "${sources[@]}"; do
    case $source in
      models/*) models+=("$source") ;;
      properties/concurrent/*) scenarios+=("$source") ;;
      properties/jdk/*) recordings+=("$source") ;;
      tools/inspect/*) inspector+=("$source") ;;
      properties/*) properties+=("$source") ;;
      stress/*) stress+=("$source") ;;
      *) die "ci/faults/$1.txt: $source is not in models/, properties/, stress/ or tools/inspect/" ;;
    esac
  done
  rm -f "$scratch"/{models,scenarios,properties,stress,recordings,inspector}
  ((${#models[@]} == 0)) ||
    link_program models "$checked" "-lfencepost_checker_main $checker" "${models[@]}"
  ((${#scenarios[@]} == 0)) ||
    link_program scenarios "$checked" "$checker $rapid" properties/main.cpp \
      properties/concurrent/property.cpp "${scenarios[@]}"
  ((${#properties[@]} == 0)) ||
    link_program properties '' "$rapid" properties/main.cpp "${properties[@]}"
  ((${#stress[@]} == 0)) || link_program stress '' '' stress/main.cpp "${stress[@]}"
  ((${#recordings[@]} == 0)) ||
    link_program recordings -DFENCEPOST_SKIPPED=2 '-lgtest -Wl,--wrap=fseek' "${recordings[@]}"
  ((${#inspector[@]} == 0)) ||
    link_program inspector -Itools/inspect '-lgtest_main -lgtest -lfmt' "${inspector[@]}" \
      tools/inspect/reader/*.cpp
}

# limited SECONDS COMMAND...: a fault may loop for ever, and allocate as it goes.
limited() (
  ulimit -c 0 -d "$most_kilobytes"
  # Not as the last command, so that this shell reports a crash, and into the log.
  timeout --kill-after=2 "$@" || exit
)

# Each run_* function takes a time limit and prints a verdict. Its details go to standard error.

# One model at a time, the quickest first, until one fails.
run_models() {
  local model report verdict=-
  while read -r model; do
    report=$(limited $(($1 + 10)) "$scratch/models" check "$model" --engine "$2" --time-limit "$1" --json) &&
      continue
    echo "$report" >&2
    case $(jq -r '.models[0].verdict' <<<"$report") in
      vacuous) verdict=vacuous ;;
      incomplete | '') [[ $verdict == vacuous ]] || verdict=unfinished && break ;;
      # It failed, or it was expected to and did not.
      *) echo caught && return ;;
    esac
  done <"$scratch/$2.order"
  echo "$verdict"
}

run_program() {
  local status=0
  limited "$@" >&2 || status=$?
  case $status in
    0) echo - ;;
    2 | 124 | 137) echo unfinished ;;
    *) echo caught ;;
  esac
}

run_properties() {
  local program verdict=none
  for program in "$scratch"/{properties,scenarios,recordings,inspector}; do
    [[ -x $program && ($verdict == none || $verdict == -) ]] || continue
    verdict=$(RC_PARAMS=noshrink=1 run_program "$1" "$program" --gtest_brief=1 --gtest_fail_fast)
  done
  echo "$verdict"
}

run_layer() {
  case $2 in
    rc11 | relacy) if [[ -x $scratch/models ]]; then run_models "$@"; else echo none; fi ;;
    properties) run_properties "$1" ;;
    stress)
      [[ -x $scratch/stress ]] || { echo none && return; }
      run_program "$1" "$scratch/stress" --seconds "$stress_seconds" --seed 1
      ;;
  esac
}

# Fails unless the layer passes with no fault on. That run also sets its time limit.
measure_layer() {
  local layer=$1 log=$2 start=$SECONDS
  if [[ $layer =~ rc11|relacy && -x $scratch/models ]]; then
    # This build has no reductions, without which the largest models do not finish.
    limited "$baseline_limit" "$scratch/models" check --engine "$layer" --jobs 1 --json \
      --time-limit "$model_limit" >"$log" || (($? == 3)) || return
    jq -e 'all(.models[]; .ok or .verdict == "incomplete")' "$log" >/dev/null || return
    jq -r '.models[] | select(.ok | not) | "\(.name) is too slow under \(.engine), and is left out"' "$log" >&2
    jq -r '.models | sort_by(.seconds)[] | select(.ok and .verdict != "skipped") | .name' "$log" \
      >"$scratch/$layer.order"
  else
    [[ $(run_layer "$baseline_limit" "$layer" 2>"$log") =~ ^(-|none)$ ]] || return
  fi
  seconds_of[$layer]=$((3 * (SECONDS - start) + 10))
}

prepare_suite() {
  echo "Building the tests of $1, at $SECONDS s" >&2
  build_suite "$1"
  seconds_of=()
}

# prepare_layer LAYER SUITE: once for each suite, when the layer is first needed.
prepare_layer() {
  local log=$scratch/logs/$2.$1
  [[ ${seconds_of[$1]-} ]] || FENCEPOST_FAULT=0 measure_layer "$1" "$log" ||
    die "$2 fails under $1 with no fault on: see $log"
}

# try_layer LAYER FAULT
try_layer() {
  FENCEPOST_FAULT=$(number_of "$2") run_layer "${seconds_of[$1]}" "$1" 2>"$scratch/logs/$2.$1"
}
