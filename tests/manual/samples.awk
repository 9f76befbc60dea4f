# Gathers the C++ blocks of Markdown pages into two translation units: production.cpp, and
# checked.cpp for those that use the checker. Each page has a namespace, so its later blocks see its
# earlier ones. The #includes go to production.hpp and checked.hpp.

/^```cpp( fails)?$/ {
  inside = 1
  fails = $2 == "fails"
  start = FNR + 1
  includes = code = ""
  in_main = has_main = 0
  next
}

inside && /^```$/ { inside = 0; emit() }
!inside { next }

/^#include/ { includes = includes $0 "\n"; $0 = "" }
/^int main\(\) \{$/ { in_main = has_main = 1; $0 = "int main_" start "() {" }
in_main && /^\}$/ { in_main = 0; $0 = "return 0; }" }
{ code = code $0 "\n" }

function emit(  page, unit, place, head, tail, name) {
  page = FILENAME
  gsub(/.*\/|\.md$/, "", page)
  gsub(/-/, "_", page)
  place = "\"" FILENAME ":" start "\""
  unit = has_main && includes !~ /fencepost\/(model|scenario|report)/ ? "production" : "checked"

  if (has_main) {
    tail = "const manual::program program_" start "{" place ", main_" start ", " fails "};"
  } else if (match(code, /FENCEPOST_MODEL\([a-z_0-9]+, [a-z_0-9]+/)) {
    name = substr(code, RSTART + 16, RLENGTH - 16)
    sub(/, /, ".", name)
    if (fails) tail = "const manual::failing_model failing_" start "{\"" name "\"};"
  } else if (code !~ /(^|\n)TEST\(/) {
    head = "FENCEPOST_MODEL(" page ", line_" start ") {"
    tail = "}"
  }
  printf "%s", includes > (unit ".hpp")
  printf "namespace page_%s {\n%s\n#line %d \"%s\"\n%s%s\n}\n", page, head, start, FILENAME, code,
         tail > (unit ".cpp")
}
