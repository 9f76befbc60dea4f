#!/usr/bin/env bash
# As a subproject, Fencepost gives its targets and otherwise leaves no trace.
source "$(dirname "$0")/common.sh"

# A repository of the sources as they are now, committed or not.
git init --quiet --initial-branch=main upstream
cp -r "$SOURCE"/{CMakeLists.txt,checker,cmake,primitives} upstream
mkdir upstream/docs
cp -r "$SOURCE/docs/proofs" upstream/docs
git -C upstream add --all
git -C upstream -c user.name=test -c user.email= -c commit.gpgsign=false commit --quiet -m Sources
url=file://$PWD/upstream

configure_bare primitives_only bare -DHOW=FetchContent -DFROM="$url"
"$CMAKE" --build bare
bare/primitives_only

expect 1 'needs.the.packages.libboost-context-dev.libfmt-dev.libcli11-dev.nlohmann-json3-dev.relacy-dev' \
  configure_bare own_models bare_models -DHOW=add_subdirectory -DFROM="$SOURCE"

# With the checker's packages there, it still compiles nothing that is not asked for.
configure primitives_only full -DHOW=add_subdirectory -DFROM="$SOURCE"
expect 0 'isystem [^ ]*primitives/include .*main.cpp' ninja -C full -t commands
[[ $(ninja -C full -t commands | wc -l) == 2 ]] || fail "it builds more than the user's program"
if ninja -C full -t commands | grep -E -- ' -(W[a-z]{2}|O|g|f|[DU]NDEBUG|DFENCEPOST)'; then
  fail "a flag of ours reached the user's program"
fi
expect 0 '^CMAKE_BUILD_TYPE:STRING= $' grep ^CMAKE_BUILD_TYPE: full/CMakeCache.txt
expect 0 'Total Tests: 0' ctest --test-dir full --show-only
"$CMAKE" --install full --prefix installed
[[ ! -e installed ]] || fail "it installs files with the user's"

# A dry run: the checker takes a minute to compile, and has been compiled from these files already.
configure own_models models -DHOW=FetchContent -DFROM="$url" \
  -DCMAKE_CXX_FLAGS='-fsanitize=address -Werror' -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON
commands=$(ninja -C models -t commands own_models)
expect 0 '-flto.* -fno-sanitize=all .*-Wno-error -fno-lto ' grep 'explore\.cpp$' <<<"$commands"
expect 0 'isystem [^ ]*checker/include ' grep 'models\.cpp$' <<<"$commands"
expect 0 '-fsanitize=address .*-fno-sanitize=(address|all) ' grep 'models\.cpp$' <<<"$commands"
expect 0 'libfencepost_(checker|hooked)\.a' ninja -C models -t commands own_models
expect 0 'own_models prove --check proofs' ninja -C models -t commands own_models_check_proofs
expect 0 'own_models_NOT_LISTED' ctest --test-dir models --show-only
