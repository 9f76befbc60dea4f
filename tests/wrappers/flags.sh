#!/usr/bin/env bash
# flags.sh CC CXX: what a build may ask of a compiler, and the errors for bad use.
source "$(dirname "$0")/common.sh"

export FENCEPOST_CC=$1 FENCEPOST_CXX=$2
cd c

[[ $($CC --version) == "$($1 --version)" ]] || fail "--version is not the compiler's"
[[ $($CC -print-search-dirs) == "$($1 -print-search-dirs)" ]] || fail "a query got our flags"
expect 0 'mailbox\.h' $CC -Werror -M test.c
echo '#ifdef __SANITIZE_THREAD__
#error
#endif
end' | $CC -Werror -E -P - >preprocessed
! grep -q asm preprocessed || fail "-E left the object's mark"

strict=(-pedantic -Wall -Wextra -Werror)
hostile=(-O3 -flto -fomit-frame-pointer -g0 -D_FORTIFY_SOURCE=2 -fsanitize=thread --coverage -s)
$CC -std=c89 "${strict[@]}" -S mailbox.c
$CC -Werror -c mailbox.s
$CC -std=c99 "${strict[@]}" -c test.c
printf '.data\n.long 1\n.section .note.GNU-stack,"",@progbits\n' >data.S
$CC -Werror -c data.S
$CC -r -o joined.o mailbox.o test.o
echo "-o 'two words' joined.o data.o" >arguments
$CC -Werror @arguments
races './two words' weakly

cp test.c test.txt
$CC -std=c89 "${strict[@]}" "${hostile[@]}" -Wl,--gc-sections,-s -o one_step mailbox.c -x c test.txt
holds ./one_step
races ./one_step weakly
! ldd one_step | grep -q tsan || fail "ThreadSanitizer's runtime was linked"

echo '#include <cassert>
constexpr int checked(int x) { return assert(x > 0), x; }
static_assert(checked(1) == 1, "");' | $CXX -std=c++11 "${strict[@]}" -fsyntax-only -x c++ -

$CC assembly.c -o assembly
expect 1 'data-race' with --assume-x86 ./assembly

$1 -c mailbox.c -o foreign.o
expect 1 'foreign\.o was not compiled by fencepost-cc' $CC test.o foreign.o
ar rcs libforeign.a foreign.o
$CC test.o libforeign.a -o prebuilt
expect 3 'INCONCLUSIVE' ./prebuilt
expect 1 'undefined.*link_with_fencepost_cc' "$1" -fsanitize=thread test.o mailbox.o
expect 1 '-fsanitize=address cannot be used' $CC -fsanitize=thread,address -c test.c
expect 1 '-static cannot be used' $CC -static test.o mailbox.o
expect 1 'itself a wrapper.*FENCEPOST_CC' env FENCEPOST_CC=fencepost-cc $CC -c test.c
expect 1 'cannot run no-such-cc' env FENCEPOST_CC=no-such-cc $CC -c test.c

# A compiler whose name does not tell, and the wrapper in the build tree.
ln -s "$(command -v "$1")" unnamed
FENCEPOST_CC=$PWD/unnamed "$BUILD/bin/fencepost-cc" test.c mailbox.c -o from_build_tree
races ./from_build_tree weakly
