# Sends a program's calls of some GoogleTest functions to the checker. A program without GoogleTest
# makes no such call, and links as before.

# To src/runtime/googletest.cpp, for every program with the checker.
set(googletest_report _ZNK7testing8internal12AssertHelperaSERKNS_7MessageE)
set(googletest_wraps
  ${googletest_report}
  _ZN7testing11ScopedTrace9PushTraceEPKciNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE
  _ZN7testing11ScopedTraceD1Ev
  _ZN7testing8internal25UntypedFunctionMockerBase13RegisterOwnerEPKv)
list(TRANSFORM googletest_wraps PREPEND --wrap=)

# To src/program/models/, for a program whose tests are models.
set(googletest_program_wraps
  _ZN7testing8UnitTest3RunEv
  _ZN7testing8UnitTest14AddEnvironmentEPNS_11EnvironmentE
  _ZNK7testing8UnitTest17current_test_infoEv
  _ZNK7testing8UnitTest18current_test_suiteEv
  _ZN7testing4TestC2Ev
  _ZN7testing4TestD2Ev
  _ZN7testing8internal2RE4InitEPKc
  _ZN7testing8internal9DeathTest6CreateEPKcNS_7MatcherIRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEEES3_iPPS1_)
list(TRANSFORM googletest_program_wraps PREPEND --wrap=)

# fencepost_intercept_googletest(TARGET): for each program that links TARGET.
function(fencepost_intercept_googletest target)
  list(JOIN googletest_wraps , wraps)
  # --undefined, because libgmock may be the only caller, and may come after the checker.
  target_link_options(${target} INTERFACE "LINKER:${wraps},--undefined=__wrap_${googletest_report}")
endfunction()
