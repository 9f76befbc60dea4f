#!/usr/bin/env bash
# Each relative link in the manual leads to a file, and to a heading or an anchor if it names one.
source "$(dirname "$0")/../shipping/common.sh"

# The anchors of a page, with its headings spelled as GitHub does.
anchors() {
  sed -nE 's/^#+ //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'
  sed -nE 's/.*<a (id|name)="([^"]*)".*/\2/p' "$1"
}

cd "$SOURCE"
links=0 broken=()
# shellcheck disable=SC2016 # The backticks are Markdown's.
for page in *.md docs/*.md examples/*/*.md tests/*/*.md; do
  while IFS='#' read -r file anchor; do
    ((++links))
    target=${file:+$(dirname "$page")/$file}
    target=${target:-$page}
    if [[ ! -e $target ]] || { [[ $anchor ]] && ! grep -qxF -- "$anchor" <(anchors "$target"); }; then
      broken+=("$page: $file${anchor:+#$anchor}")
    fi
  done < <(sed '/^```/,/^```/d' "$page" | grep -oP '\]\(\K[^):]+(?=\))')
done
((links > 0)) || fail "there are no links"
((${#broken[@]} == 0)) || fail "these links lead nowhere:$(printf '\n  %s' "${broken[@]}")"
echo "$links links"
