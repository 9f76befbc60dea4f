FENCEPOST_MODEL(scenario, planted_stack_calls_true, .engines = "rc11") {
  using fencepost::call;
  fencepost::run_scenario(planted::stack_calls<true>(), {
      .setup = {call("push")},
      .threads = {{call("pop")},
                  {call("pop"), call("push"), call("push")}},
      .teardown = {}});
}
