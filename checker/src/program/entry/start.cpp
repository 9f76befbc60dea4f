// Takes over the start of a program that has its own main. The rest is in ../models/, which shares
// one object file with the whole checker, and so must define nothing that other programs would
// mind.
#include <dlfcn.h>

#include "program/entry_points.hpp"

namespace {

constinit fencepost::program::main_function* users_main = nullptr;

int start(int argc, char** argv, char** environment) {
  return fencepost_run_program(users_main, argc, argv, environment);
}

template <class Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" {

// Every object file of the program refers to this. See object_mark.h.
constinit char link_with_fencepost_cc_or_fencepost_instrumented = 0;

// The C library runs the static constructors, and then the function that it is given for main.
int __libc_start_main(fencepost::program::main_function* main, int argc, char** argv, void* init,
                      void* fini, void* loader_fini, void* stack_end) {
  users_main = main;
  return next_definition<decltype(__libc_start_main)>("__libc_start_main")(
      start, argc, argv, init, fini, loader_fini, stack_end);
}

// The linker cannot redirect the calls in a prebuilt shared library, such as libgtest_main. These
// definitions receive them instead, unless a static libgtest replaces them.
[[gnu::weak]] int interposed_run(void* tests) __asm__(FENCEPOST_GTEST_RUN);
[[gnu::weak]] void* interposed_add(void* tests,
                                   void* added) __asm__(FENCEPOST_GTEST_ADD_ENVIRONMENT);

int interposed_run(void* tests) {
  return fencepost_run_googletest(tests, next_definition<int(void*)>(FENCEPOST_GTEST_RUN));
}

void* interposed_add(void* tests, void* added) {
  fencepost_note_environment(added);
  return next_definition<void*(void*, void*)>(FENCEPOST_GTEST_ADD_ENVIRONMENT)(tests, added);
}

}  // extern "C"
