// `check --shard`, `merge` and `check --sample`.
#include <fcntl.h>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "program.hpp"

namespace cli_test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

finished run_shard(arguments words, const std::string& shard, const char* program = CLI_FIXTURE) {
  words.insert(words.begin(), {"check", "--json", "--shard", shard});
  return run(words, program);
}

std::vector<std::string> three_shards(const arguments& words) {
  return {run_shard(words, "1/3").out, run_shard(words, "2/3").out, run_shard(words, "3/3").out};
}

finished merge_texts(const std::vector<std::string>& texts, arguments words = {"merge", "--json"},
                     const char* program = CLI_FIXTURE) {
  std::vector<descriptor> files;
  for (const std::string& text : texts) {
    files.push_back(scratch_file());
    fencepost::detail::write_all(files.back().get(), text);
    words.push_back("/dev/fd/" + std::to_string(files.back().get()));
  }
  return run(words, program);
}

json without_times(const std::string& text) {
  json report = json::parse(text);
  for (json& entry : report["models"]) entry.erase("seconds");
  return report;
}

void expect_refusal(const std::vector<std::string>& texts, const std::string& reason) {
  const finished merged = merge_texts(texts);
  EXPECT_EQ(merged.status, 2) << reason;
  EXPECT_EQ(merged.out, "");
  EXPECT_THAT(merged.err, HasSubstr(reason));
}

TEST(shards, merge_in_any_order_to_the_report_of_one_run) {
  const arguments models{"divisible.holds", "good.mailbox", "good.l*", "good.odd*"};
  arguments whole = models;
  whole.insert(whole.begin(), {"check", "--json"});
  const auto shards = three_shards(models);
  const finished merged = merge_texts({shards[2], shards[0], shards[1]});
  EXPECT_EQ(merged.status, 0);
  EXPECT_EQ(without_times(merged.out), without_times(run(whole).out));
  for (const std::string& shard : shards) {
    EXPECT_THAT(json::parse(shard)["models"][0].value("executions", 0),
                testing::AllOf(testing::Gt(120), testing::Lt(480)));
  }
}

TEST(shards, keep_their_memory_model) {
  const json merged =
      json::parse(merge_texts(three_shards({"good.l*", "--memory-model", "rc11"})).out)["models"];
  EXPECT_EQ(merged[0].at("memory_model"), "rc11");
  EXPECT_EQ(merged[1].at("memory_model"), nullptr);
}

TEST(shards, prove_nothing_alone) {
  for (const char* shard : {"1/1", "1/2", "2/2"}) {
    const finished done = run_shard({"good.*", "divisible.as_expected"}, shard);
    EXPECT_EQ(done.status, 3);
    const json report = json::parse(done.out);
    for (const json& entry : report["models"]) {
      if (entry["verdict"] == "skipped") continue;
      EXPECT_EQ(entry["verdict"], "incomplete") << entry;
      EXPECT_EQ(entry["ok"], false) << entry;
    }
  }
  const finished text = run({"check", "good.mailbox", "--shard", "1/1"});
  EXPECT_THAT(text.out, testing::AllOf(HasSubstr("INCONCLUSIVE"), HasSubstr("proves nothing")));
}

TEST(shards, report_the_counterexample_of_one_run) {
  EXPECT_EQ(run_shard({"divisible.fails"}, "2/3").status, 1);
  const auto shards = three_shards({"divisible.fails"});
  const json whole = json::parse(run({"check", "--json", "divisible.fails"}).out);
  EXPECT_EQ(json::parse(merge_texts(shards).out)["models"][0]["failure"],
            whole["models"][0]["failure"]);
  const descriptor junit = scratch_file();
  const finished text =
      merge_texts(shards, {"merge", "--junit", "/dev/fd/" + std::to_string(junit.get())});
  EXPECT_THAT(contents(junit), HasSubstr("<failure"));
  EXPECT_EQ(text.status, 1);
  EXPECT_THAT(text.out, HasSubstr("fetch_add"));
}

TEST(shards, are_judged_as_a_whole_by_any_program) {
  const auto status = [](const arguments& words) {
    return merge_texts(three_shards(words), {"merge"}, CLI_TWINS).status;
  };
  EXPECT_EQ(status({"divisible.as_expected"}), 0);
  EXPECT_EQ(status({"divisible.vacuous"}), 3);
  EXPECT_EQ(status({"bad.expected_in_vain"}), 1);
  EXPECT_EQ(status({"divisible.killed"}), 1);
  EXPECT_EQ(status({"endless.search", "--engine", "rc11", "--time-limit", "0.05"}), 3);
}

TEST(merge, refuses_a_missing_repeated_or_mismatched_shard) {
  const auto s = three_shards({"good.mailbox"});
  expect_refusal({s[0], s[2]}, "missing shard 2/3");
  expect_refusal({s[0], s[1], s[2], s[1]}, "shard 2/3 is repeated");
  const auto third = [&](const arguments& words, const char* shard) {
    return std::vector{s[0], s[1], run_shard(words, shard).out};
  };
  expect_refusal(third({"good.mailbox"}, "3/4"), "shards 1/3 and 3/4");
  expect_refusal(third({"bad.mailbox"}, "3/3"), "different models");
  expect_refusal(third({"good.mailbox", "--engine", "rc11"}, "3/3"), "or engines");
  expect_refusal(third({"good.mailbox", "--time-limit", "99"}, "3/3"), "time limits");
  expect_refusal(third({"good.mailbox", "--memory-model", "rc11"}, "3/3"),
                 "good.mailbox under different memory models, rc11-lb and rc11");
}

TEST(merge, refuses_a_shard_of_another_program) {
  const descriptor changed = scratch_file();
  fencepost::detail::write_all(changed.get(),
                               contents(descriptor(open(CLI_FIXTURE, O_RDONLY))) + '.');
  const std::string path = "/dev/fd/" + std::to_string(changed.get());
  expect_refusal({run_shard({"good.mailbox"}, "1/2").out,
                  run_shard({"good.mailbox"}, "2/2", path.c_str()).out},
                 "different programs");
}

TEST(merge, refuses_damaged_input) {
  const std::string only = run_shard({"good.mailbox"}, "1/1").out;
  const auto with = [&](const char* pointer, const json& value) {
    json edited = json::parse(only);
    edited[json::json_pointer(pointer)] = value;
    return std::vector{edited.dump()};
  };
  expect_refusal({""}, "not the JSON of a whole shard");
  expect_refusal({only.substr(0, only.size() / 2)}, "not the JSON of a whole shard");
  expect_refusal({only + only}, "not the JSON of a whole shard");
  expect_refusal({std::string(100'000, '[')}, "nested too deeply");
  expect_refusal({run({"check", "--json", "good.mailbox"}).out}, "is not a shard");
  expect_refusal(with("/models/0/executions", 9), "checksum");
  expect_refusal(with("/shard/searches/0/expect", "leak"), "checksum");
  expect_refusal(with("/shard/format", 999), "another version");
  expect_refusal(with("/shard", 1), "is damaged");
  EXPECT_THAT(run({"merge", "/no/such.json"}).err, HasSubstr("cannot read /no/such.json"));
  EXPECT_THAT(run({"merge", "/"}).err, HasSubstr("is a directory"));
}

TEST(merge, reads_a_file_as_an_editor_saves_it) {
  const json only = json::parse(run_shard({"good.mailbox"}, "1/1").out);
  std::string saved = "\xef\xbb\xbf";
  for (const char each : only.dump(1, '\t') + "\n\n") {
    saved += each == '\n' ? std::string("\r\n") : std::string(1, each);
  }
  EXPECT_EQ(merge_texts({saved}).status, 0);
}

TEST(sample, says_sampled_and_depends_only_on_the_seed) {
  const auto sample = [](const char* seed, const char* jobs) {
    const finished done = run({"check", "--json", "endless.search", "good.mailbox", "--sample",
                               "300", "--seed", seed, "--jobs", jobs});
    EXPECT_EQ(done.status, 0);
    return without_times(done.out)["models"];
  };
  const json models = sample("7", "1");
  ASSERT_EQ(models.size(), 2U);
  EXPECT_EQ(models[0]["verdict"], "sampled");
  EXPECT_EQ(models[0]["executions"], 300);
  EXPECT_EQ(models, sample("7", "3"));
  EXPECT_NE(models, sample("18446744073709551615", "1"));
  EXPECT_EQ(run({"check", "divisible.fails", "--sample", "300"}).status, 1);
}

TEST(usage, names_a_bad_shard_or_sample) {
  const std::vector<std::pair<arguments, std::string>> cases{
      {{"--shard", "0/4"}, "I from 1 to N"},
      {{"--shard", "5/4"}, "not '5/4'"},
      {{"--shard", "4"}, "--shard takes I/N"},
      {{"--shard", "1/2/3"}, "--shard takes I/N"},
      {{"--shard", "1/5000"}, "up to 4096"},
      {{"--sample", "0"}, "above 0"},
      {{"--sample", "9", "--seed=-1"}, "--seed takes"},
      {{"--seed", "1"}, "needs --sample"},
      {{"--sample", "9", "--shard", "1/2"}, "cannot be sharded"},
      {{"--sample", "9", "--engine", "relacy"}, "needs the rc11 engine"},
  };
  for (auto [words, reason] : cases) {
    words.insert(words.begin(), {"check", "good.mailbox"});
    const finished done = run(words);
    EXPECT_EQ(done.status, 2) << reason;
    EXPECT_THAT(done.err, HasSubstr(reason));
  }
}

}  // namespace
}  // namespace cli_test
