# Sends a program's calls of these GoogleTest functions to src/runtime/googletest.cpp. A program
# without GoogleTest makes no such call, and links as before.
#
# fencepost_intercept_googletest(TARGET): for each program that links TARGET.
function(fencepost_intercept_googletest target)
  set(report _ZNK7testing8internal12AssertHelperaSERKNS_7MessageE)
  set(push_trace
      _ZN7testing11ScopedTrace9PushTraceEPKciNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE)
  set(pop_trace _ZN7testing11ScopedTraceD1Ev)
  set(expect_call _ZN7testing8internal25UntypedFunctionMockerBase13RegisterOwnerEPKv)
  set(wraps --wrap=${report},--wrap=${push_trace},--wrap=${pop_trace},--wrap=${expect_call})
  # --undefined, because libgmock may be the only caller, and may come after the checker.
  target_link_options(${target} INTERFACE "LINKER:${wraps},--undefined=__wrap_${report}")
endfunction()
