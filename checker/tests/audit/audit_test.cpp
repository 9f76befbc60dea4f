#include <nlohmann/json.hpp>

#include "audit/advice.hpp"
#include "support.hpp"

namespace audit_test {
namespace {

using nlohmann::json;
using answers = std::map<std::string, std::string>;

answers statuses_in(const finished& run) {
  answers found;
  const json whole = json::parse(run.out);
  for (const json& site : whole.at("sites")) {
    const json& weakest = site.at("weakest");
    found[site.at("name")] = site.at("status").get<std::string>() +
                             (weakest.is_null() ? "" : ' ' + std::string(weakest));
  }
  return found;
}

json site_in(const finished& run, const std::string& name) {
  const json whole = json::parse(run.out);
  for (const json& site : whole.at("sites")) {
    if (site.at("name") == name) return site;
  }
  throw std::runtime_error("no site " + name);
}

answers changes_in(const finished& run, const char* key) {
  answers found;
  const json advice = json::parse(run.out).at(key);
  EXPECT_EQ(advice.at("minimal"), true);
  for (const json& change : advice.at("changes")) {
    EXPECT_GT(change.at("line"), 0);
    found[change.at("name")] = change.at("to");
  }
  return found;
}

TEST(audit, gives_the_known_answers) {
  const finished run = known({"audit", "--json"});
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(statuses_in(run), (answers{
                                  {"branch.dead", "unreached"},
                                  {"branch.swap", "relaxed relaxed"},
                                  {"branch.swap_fails", "unreached"},
                                  {"counter.add", "removable relaxed"},
                                  {"counter.read", "removable relaxed"},
                                  {"credit.add", "relaxed relaxed"},
                                  {"credit.done", "needed release"},
                                  {"credit.see_done", "needed acquire"},
                                  {"credit.take", "relaxed relaxed"},
                                  {"dekker.announce", "needed seq_cst"},
                                  {"dekker.look", "needed seq_cst"},
                                  {"fenced.announce", "relaxed relaxed"},
                                  {"fenced.fence", "needed seq_cst"},
                                  {"fenced.look", "relaxed relaxed"},
                                  {"known_answers.cpp:500/load", "removable relaxed"},
                                  {"known_answers.cpp:500/store", "removable relaxed"},
                                  {"mailbox.receive", "removable acquire"},
                                  {"mailbox.send", "removable release"},
                                  {"once.lose", "needed acquire"},
                                  {"once.win", "removable release"},
                                  {"references.copy", "removable relaxed"},
                                  {"references.drop", "needed acq_rel"},
                                  {"spinlock.busy", "relaxed relaxed"},
                                  {"spinlock.lock", "needed acquire"},
                                  {"spinlock.unlock", "needed release"},
                                  {"twice.fence", "removable relaxed"},
                                  {"twice.receive", "needed acquire"},
                                  {"twice.send", "removable relaxed"},
                              }));
}

TEST(audit, does_not_depend_on_jobs) {
  EXPECT_EQ(known({"audit", "--json", "--jobs", "1"}).out,
            known({"audit", "--json", "--jobs", "5"}).out);
}

TEST(audit, counts_only_the_sites_that_a_filter_reaches) {
  const finished run = known({"audit", "dekker.*", "credit.*", "branch.*"});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("7 sites: 4 needed, 3 relaxed.\nMemory model: rc11-lb. "));
  EXPECT_THAT(run.out, HasSubstr("applies branch.swap_fails"));
}

TEST(audit, can_only_warn_of_load_buffering_under_rc11) {
  const finished run = known({"audit", "credit.*", "--json", "--memory-model", "rc11"});
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(json::parse(run.out)["models"][0].at("memory_model"), "rc11");
  EXPECT_EQ(statuses_in(run).at("credit.done"), "load-buffering release");
  EXPECT_EQ(statuses_in(run).at("credit.see_done"), "load-buffering acquire");
}

TEST(audit, never_speaks_of_load_buffering_under_rc11_lb) {
  EXPECT_THAT(known({"audit", "--suggest", "--verbose"}).out, Not(HasSubstr("-buffering")));
}

TEST(audit, suggests_a_command_with_the_same_memory_model) {
  EXPECT_THAT(known({"audit", "counter.*", "--memory-model", "rc11"}).out,
              HasSubstr("`audit --suggest --memory-model rc11`"));
}

TEST(audit, keeps_a_counterexample_that_replays_for_each_step) {
  const json steps =
      site_in(known({"audit", "references.*", "--json"}), "references.drop")["weakenings"];
  ASSERT_EQ(steps.size(), 2);
  for (const json& step : steps) {
    const finished replay = known({"replay", step["failure"]["replay"]});
    EXPECT_EQ(replay.status, 1);
    EXPECT_THAT(replay.out, HasSubstr("references.drop as " + std::string(step["order"])));
  }
}

TEST(audit, says_which_models_stand_behind_a_removable_site) {
  const finished run = known({"audit", "counter.*"});
  EXPECT_THAT(run.out, HasSubstr("2 executions of 1 model, never inside parallel:\n"
                                 "  counter.adds_up  2"));
}

TEST(audit, is_inconclusive_if_no_model_takes_part) {
  EXPECT_EQ(known({"audit", "bystander.*"}).status, 3);
}

TEST(audit, leaves_undecided_what_a_search_did_not_finish) {
  const finished weakened = awkward({"audit", "unfinished.once_weakened", "--json"});
  EXPECT_EQ(weakened.status, 3);
  EXPECT_EQ(statuses_in(weakened).at("unfinished.send"), "undecided");
  const finished written = awkward({"audit", "unfinished.as_written", "--json"});
  EXPECT_EQ(written.status, 3);
  EXPECT_EQ(statuses_in(written), (answers{{"unfinished.add", "undecided"}}));
}

TEST(audit, takes_no_evidence_from_a_model_that_fails_as_written) {
  const finished run = awkward({"audit", "project.*", "--json"}, "weaken");
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(statuses_in(run).at("project.receive"), "undecided");
}

TEST(audit, counts_a_crash_as_a_counterexample) {
  const json site = site_in(awkward({"audit", "crashing.*", "--json"}), "crashing.send");
  EXPECT_EQ(site["status"], "needed");
  EXPECT_EQ(site["weakenings"][0]["failure"]["kind"], "crash");
}

TEST(suggest, checks_its_weakenings_as_a_whole) {
  const finished run = known({"audit", "twice.*", "mailbox.*", "credit.*", "--suggest", "--json"});
  EXPECT_EQ(changes_in(run, "suggestion"), (answers{{"mailbox.receive", "acquire"},
                                                    {"mailbox.send", "release"},
                                                    {"twice.fence", "relaxed"}}));
  EXPECT_THAT(known({"audit", "mailbox.*", "--suggest"}).out,
              testing::ContainsRegex("known_answers.cpp:[0-9]+: +store +seq_cst -> release.*"
                                     "only as strong as the models"));
}

TEST(repair, restores_a_mailbox) {
  const finished run = awkward({"repair", "loose.mailbox", "--json"});
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(changes_in(run, "repair"),
            (answers{{"loose.receive", "acquire"}, {"loose.send", "release"}}));
}

TEST(repair, restores_a_deque) {
  const finished run = awkward({"repair", "loose.deque", "--json"});
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(json::parse(run.out)["as_mended"][0]["verdict"], "exhausted");
  const answers changes = changes_in(run, "repair");
  EXPECT_EQ(changes.at("deque.take_fence"), "seq_cst");
  EXPECT_EQ(changes.at("deque.steal_fence"), "seq_cst");
}

TEST(repair, says_that_orders_cannot_mend_a_lost_update) {
  const finished run = awkward({"repair", "loose.lost_update", "loose.mailbox"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("loose.lost_update fails even with everything seq_cst"));
  EXPECT_THAT(run.out, HasSubstr("relaxed -> release  loose.send"));
}

TEST(repair, changes_nothing_in_a_model_that_holds_or_does_not_finish) {
  EXPECT_THAT(known({"repair", "dekker.*"}).out, HasSubstr("Nothing to repair"));
  EXPECT_EQ(awkward({"repair", "unfinished.as_written"}).status, 3);
}

TEST(repair, is_inconclusive_wherever_a_search_does_not_finish) {
  const finished lowered = awkward({"repair", "halting.once_lowered"});
  EXPECT_EQ(lowered.status, 3);
  EXPECT_THAT(lowered.out, HasSubstr("weaker orders may hold too"));
  const finished killed = awkward({"repair", "halting.by_the_system", "loose.mailbox"}, "kill");
  EXPECT_EQ(killed.status, 3);
  EXPECT_THAT(killed.out, HasSubstr("INCONCLUSIVE"));
  EXPECT_EQ(awkward({"audit", "--suggest", "halting.by_the_system"}, "kill").status, 3);
  EXPECT_EQ(awkward({"audit", "--suggest", "unfinished.once_weakened"}).status, 3);
}

TEST(repair, is_inconclusive_if_a_failure_left_no_trace) {
  fencepost::audit::repair_report found;
  found.beyond_repair.push_back(
      {.found = {.verdict = fencepost::verdict::failed, .failure = fencepost::failure{}}});
  EXPECT_EQ(found.overall(), fencepost::detail::standing::inconclusive);
}

TEST(repair, and_explain_name_the_memory_model) {
  EXPECT_THAT(awkward({"repair", "loose.mailbox"}).out, HasSubstr("Memory model: rc11-lb.\n"));
  EXPECT_THAT(known({"repair", "dekker.*", "--memory-model", "rc11"}).out,
              HasSubstr("Memory model: rc11.\n"));
  EXPECT_THAT(
      known({"explain", "credit.done", "--memory-model", "rc11"}).out,
      testing::AllOf(HasSubstr("Memory model: rc11.\n"),
                     HasSubstr("`credit.is_collected` gains a load-buffering race. [Evidence]")));
}

TEST(explain, prints_the_evidence_and_a_link) {
  const finished run = known({"explain", "dekker.look", "--ledger", "https://example.org/p/"});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr(" replay fp1-"));
  EXPECT_THAT(
      run.out,
      HasSubstr("`dekker.look` must be seq_cst: with acquire, `dekker.excludes` has a data race."));
  EXPECT_THAT(run.out, HasSubstr("(https://example.org/p/dekker.md#site-dekker.look)"));
}

TEST(explain, finds_sites_by_line_and_offers_similar_names) {
  const finished run = known({"explain", "fixture/known_answers.cpp:500"});
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr("500/load"), HasSubstr("500/store")));
  const finished unknown = known({"explain", "dekker"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("try dekker.announce, dekker.look"));
}

using ci_reports = in_scratch_directory;

TEST_F(ci_reports, put_a_removable_site_on_its_line) {
  known({"audit", "unnamed.*", "dekker.*", "--sarif", path("s"), "--junit", path("j")});
  const json results = json::parse(read_whole(path("s")))["runs"][0]["results"];
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0]["ruleId"], "removable");
  EXPECT_EQ(results[0]["locations"][0]["physicalLocation"]["region"]["startLine"], 500);
  EXPECT_THAT(results[0]["message"]["text"], HasSubstr("Memory model: rc11-lb."));
  EXPECT_THAT(read_whole(path("j")),
              HasSubstr(R"(name="sites" tests="4" failures="2" errors="0")"));
}

TEST_F(ci_reports, tell_a_failure_from_an_unfinished_search) {
  const finished run = awkward({"check", "loose.mailbox", "unfinished.*", "--engine", "rc11",
                                "--sarif", path("s"), "--junit", path("j")});
  EXPECT_EQ(run.status, 1);
  const json results = json::parse(read_whole(path("s")))["runs"][0]["results"];
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0]["ruleId"], "check");
  EXPECT_THAT(results[0]["relatedLocations"].dump(), HasSubstr("loose.send (relaxed)"));
  EXPECT_EQ(results[1]["ruleId"], "incomplete");
  EXPECT_THAT(read_whole(path("j")), HasSubstr("memory model: rc11-lb"));
  EXPECT_THAT(read_whole(path("j")), HasSubstr(R"(tests="3" failures="1" errors="1")"));
}

TEST_F(ci_reports, keep_hostile_text_as_text) {
  awkward({"check", "hostile*", "--sarif", path("s"), "--junit", path("j")}, "weaken");
  const std::string xml = read_whole(path("j"));
  EXPECT_THAT(xml, HasSubstr("hostile|&#60;b&#62;`\\n.model"));
  EXPECT_THAT(xml, HasSubstr("&#60;script&#62;"));
  EXPECT_THAT(xml, Not(testing::AnyOf(HasSubstr("\x01"), HasSubstr("\xff"), HasSubstr("]]>"))));
  EXPECT_THAT(json::parse(read_whole(path("s")))["runs"][0]["results"][0]["message"]["text"],
              HasSubstr("\\](x){{0}}"));
}

TEST_F(ci_reports, refuse_a_bad_path_before_searching) {
  const finished run = known({"check", "--junit", path("absent/j")});
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err, HasSubstr("absent/j"));
}

}  // namespace
}  // namespace audit_test
