// What entry/ calls in models/.
#pragma once

#define FENCEPOST_GTEST_RUN "_ZN7testing8UnitTest3RunEv"
#define FENCEPOST_GTEST_ADD_ENVIRONMENT "_ZN7testing8UnitTest14AddEnvironmentEPNS_11EnvironmentE"

namespace fencepost::program {

using main_function = int(int argc, char** argv, char** environment);

}  // namespace fencepost::program

extern "C" {

// In place of main. It returns only if the program ran as an ordinary one.
int fencepost_run_program(fencepost::program::main_function* users_main, int argc, char** argv,
                          char** environment);

// In place of RUN_ALL_TESTS(), whose own function is `real`.
int fencepost_run_googletest(void* tests, int (*real)(void*));
void fencepost_note_environment(void* added);

}  // extern "C"
