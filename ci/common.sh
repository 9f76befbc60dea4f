# shellcheck shell=bash
# Sourced by each script here: moves to the top of the repository, and gives them these functions.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

heading() { printf '\n== %s\n' "$*"; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 2
}

# Prints the calling script's opening comment if its first argument asks for help.
help_if_asked() {
  [[ ${1-} == -h || ${1-} == --help ]] || return 0
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "ci/$(basename "$0")"
  exit 0
}

install_packages() {
  local needed missing=() package as_root=()
  mapfile -t needed < <(awk '/^[^#]/ { print $1 }' ci/packages.txt)
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here, so nothing is installed. These Debian packages, or their like, are"
    echo "needed: ${needed[*]}"
    return
  fi
  for package in "${needed[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  heading "Installing ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

configure() { cmake --preset "$1" --log-level=WARNING >/dev/null; }

# build PRESET [TARGET...]
build() {
  configure "$1"
  cmake --build --preset "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" -- "${@:2}"
}
