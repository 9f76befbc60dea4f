// What a refusal tells the user.
#include "support.hpp"

namespace instrumented_test {
namespace {

std::string refusal_of(const std::string& model) {
  return checked("incomplete." + model).at(0).at("message");
}

TEST(instrumented, names_a_refused_function_and_the_way_out) {
  EXPECT_THAT(refusal_of("hidden_state"), HasSubstr("called strtok at "));
  EXPECT_THAT(refusal_of("hidden_state"), HasSubstr("define that function"));
  EXPECT_THAT(refusal_of("call_from_plugin"), HasSubstr("called getc"));
  EXPECT_THAT(refusal_of("system_call_in_assembly"), HasSubstr("system call 39 "));
  EXPECT_THAT(refusal_of("generated_code"), HasSubstr("generated at run time"));
  EXPECT_THAT(refusal_of("library_loaded_during_search"), HasSubstr("during the search"));
}

}  // namespace
}  // namespace instrumented_test
