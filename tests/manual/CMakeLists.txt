# The code in README.md and docs/, as a reader would run it. docs/ci.md says how a block is marked.

# manual_test(NAME SCRIPT ARGUMENT...)
function(manual_test name script)
  installation_test(manual.${name} ${script} ${ARGN})
endfunction()

manual_test(samples samples)
script_test(manual.links links)
if(TARGET fencepost_instrumented_main)
  manual_test(readme follow README.md)
  manual_test(existing_tests follow docs/existing-tests.md)
  manual_test(tutorial follow docs/tutorial.md)
  manual_test(example follow examples/ring/README.md examples/ring)
endif()
