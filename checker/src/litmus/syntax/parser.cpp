#include "litmus/syntax/parser.hpp"

#include <bitset>
#include <utility>

#include <fmt/format.h>

#include "litmus/syntax/lexer.hpp"
#include "litmus/syntax/question.hpp"
#include "litmus/syntax/reader.hpp"
#include "litmus/syntax/thread_parser.hpp"

namespace fencepost::litmus {
namespace {

value parse_initial_value(reader& in) {
  if (in.accept("ATOMIC_FLAG_INIT")) return 0;
  if (!in.accept("ATOMIC_VAR_INIT") && !in.accept("ATOMIC_INIT")) return in.constant();
  in.expect("(");
  const value initial = in.constant();
  in.expect(")");
  return initial;
}

void parse_initial_state(reader& in) {
  test& parsed = in.parsed();
  in.expect("{");
  written_type base;
  while (!in.at("}")) {
    if (in.accept(";")) continue;
    if (in.last_taken().text != "," || in.at_type()) base = in.specifiers();
    const auto type = in.pointers(base).integer_behind(0);
    const term named = in.variable_name();
    // Reading the value can add a location, and move the others.
    const auto initial = in.accept("=") ? std::optional(parse_initial_value(in)) : std::nullopt;
    variable& declared = named.thread == term::in_memory
                             ? parsed.locations[named.index]
                             : parsed.threads[named.thread].registers[named.index];
    if (type) declared.declared = type;
    if (initial) declared.initial = *initial;
    if (!in.at("}") && !in.accept(",")) in.expect(";");
  }
  in.take();
}

bool at_thread(const reader& in) { return in.at_type() || in.peek().text.starts_with('P'); }

void parse_threads(reader& in) {
  std::vector<thread>& threads = in.parsed().threads;
  std::bitset<max_thread_count> defined;
  if (!at_thread(in)) in.fail_expecting("the thread P0");
  while (at_thread(in)) {
    in.pointers(in.specifiers());
    const int index = in.thread_number();
    if (defined[index]) in.fail(fmt::format("P{} is defined twice", index));
    defined.set(index);
    thread_parser(in, threads[index]).definition();
  }
  for (std::size_t index = 0; index < threads.size(); ++index) {
    if (!defined[index]) in.fail_expecting(fmt::format("the thread P{}", index));
  }
}

}  // namespace

test parse(std::string_view text) {
  if (text.size() > max_file_size) {
    throw bad_test(1, fmt::format("the file is larger than {} MiB", max_file_size >> 20));
  }
  lexed_file file = lex(text);
  test parsed{std::string(file.name)};
  reader in(std::move(file.tokens), parsed);
  parse_initial_state(in);
  parse_threads(in);
  parse_question(in);
  return parsed;
}

}  // namespace fencepost::litmus
