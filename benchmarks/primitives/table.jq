# Google Benchmark's JSON as a Markdown table for each number of threads. "Ratio" is the contender's
# median time over Fencepost's. One thread is timed by CPU time. Several are timed by the clock, over
# the operations of all of them, so that sleeping on a mutex counts.

def targets: {
  "allocate/ck_stack": 3, "allocate/boost": 3,
  "allocate_quiescent/ck_stack": 1, "allocate_quiescent/mutex": 1, "quiescent/urcu_qsbr": 1,
  "completed/moodycamel": 1, "completed/tbb": 1,
  "log/moodycamel": 1, "log/tbb": 8, "log/mutex": 8,
  "mark_set/fetch_or": 3, "mark_fresh/fetch_or": (1 / 1.2),
  "count/dynamic_bitset": 3, "find/dynamic_bitset": 1.5,
  "epoch/ck_epoch": 1, "claim/fetch_sub": (1 / 1.6),
  "push_pop/taskflow": 1, "push_pop/taskflow_bounded": 1, "parallel_mark/taskflow": 1
};

def median: sort | (.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2;
def rounded: if . >= 100 then round elif . >= 10 then (. * 10 | round) / 10 else (. * 100 | round) / 100 end;

def summary:
  (.[0].name | split("/")) as [$operation, $contender]
  | map((if .threads == 1 then .cpu_time else .real_time end) / .operations) as $times
  | {$operation, $contender, threads: .[0].threads, order: .[0].family_index, time: ($times | median),
     worst: (map(.worst_us) | max),
     spread: ($times | sort | (.[length * 3 / 4 | floor] - .[length / 4 | floor]) / median)};

def row($ours):
  (.time / $ours[.operation]) as $ratio
  | targets["\(.operation)/\(.contender)"] as $target
  | (if .worst != null then "worst \(.worst | rounded) µs"
     elif $target == null or .threads != 1 then ""
     else "\($target | rounded)\(if $ratio < $target then ", missed" else "" end)" end) as $verdict
  | "| \(.operation) | \(.contender) | \(.time | rounded) | \(.spread * 100 | round)% "
    + "| \(if .contender == "fencepost" then "" else $ratio | rounded end) | \($verdict) |";

# How much faster the parallel mark is on several threads than on one, all by the clock.
def speedups:
  map(select(.run_type == "iteration" and (.name | startswith("parallel_mark/"))))
  | group_by(.family_index)[]
  | group_by(.threads)
  | map({name: .[0].name, threads: .[0].threads, time: (map(.real_time / .operations) | median)})
  | select(.[0].threads == 1) | .[0].time as $alone | .[1:][]
  | ($alone / .time) as $speedup
  | (.name | split("/")[1]) as $contender
  | "\nparallel_mark/\($contender) is \($speedup | rounded) times as fast on \(.threads) threads as on one"
    + (if $contender == "fencepost" and .threads == 2
       then " (target 1.8\(if $speedup < 1.8 then ", missed" else "" end))." else "." end);

.benchmarks
| (.[] | select(.error_occurred) | error("\(.name): \(.error_message)")),
  (map(select(.run_type == "iteration")) | group_by(.name) | map(summary) | group_by(.threads)[]
   | (map(select(.contender == "fencepost") | {(.operation): .time}) | add) as $ours
   | "\nThreads: \(.[0].threads)\n",
     "| Operation | Contender | ns | Interquartile range | Ratio | Target |",
     "|---|---|--:|--:|--:|---|",
     (sort_by(.order)[] | row($ours))),
  speedups
