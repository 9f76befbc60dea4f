// A result as bytes, in today's format and in the first release's.
#include "process/transport.hpp"

#include <gmock/gmock.h>
#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>

#include "shard/format_1.hpp"
#include "shard/nesting.hpp"

namespace fencepost::detail {
namespace {

// Sets every member that 0.1.0 had. The strings are not all UTF-8.
result full_result() {
  const source_place place{"a\xff.cpp", 12, "f()"};
  const site_key sender{"send", access_kind::rmw, std::memory_order_release};
  const site_key receiver{"receive", access_kind::fence, std::memory_order_consume};
  const trace steps{{{1, step_kind::join, "why", 0, "3", "4", std::memory_order_consume, "send",
                      place, 1, true, true, true, true},
                     {}},
                    {{"flag", place}}};
  return {.engine = engine::relacy,
          .verdict = verdict::skipped,
          .ok = true,
          .memory = "all",
          .compiler = "g++",
          .message = "\xc3(",
          .executions = ~std::uint64_t{0},
          .blocked = 300,
          .seconds = 0.1,
          .outcomes = {{"", 1}, {"\x80", 2}},
          .reached = {"end"},
          .load_buffering_races = {{"receive", "send"}},
          .notes = {"note"},
          .failure = failure{failure_kind::misuse, "long", "short", place, 2, steps,
                             std::string("\0\xfe", 2), "token"},
          .share_finished = true,
          .failed_part = 7,
          .sites = {{sender, {true, place, 5, true, true}}},
          .synchronisations = {{sender, receiver}},
          .threads = 2,
          .operations = 9};
}

// full_result(), as 0.1.0 packed it.
constexpr const char* in_format_1 =
    "01060103616C6C03672B2B02C328FFFFFFFFFFFFFFFFFF01AC029AB3E6CC99B3E6DC3F0200010180020103656E64"
    "0107726563656976650473656E6401046E6F74650108046C6F6E670573686F72740661FF2E6370700C0366282902"
    "02011203776879000133013401010473656E640661FF2E6370700C036628290101010101000000FFFFFFFFFFFFFF"
    "FFFF0100000000000000FFFFFFFFFFFFFFFFFF01000000000104666C61670661FF2E6370700C036628290200FE05"
    "746F6B656E0107010473656E640203010661FF2E6370700C03662829050101010473656E64020307726563656976"
    "6503010209";

std::optional<result> unpack_edited(const char* pointer, const nlohmann::json& value) {
  nlohmann::json edited = nlohmann::json::from_msgpack(pack(full_result()));
  const nlohmann::json::json_pointer path(pointer);
  if (value.is_null()) {
    edited[path.parent_pointer()].erase(path.back());
  } else {
    edited[path] = value;
  }
  std::string bytes;
  nlohmann::json::to_msgpack(edited, bytes);
  return unpack(bytes);
}

TEST(transport, brings_back_every_byte) {
  const result sent = full_result();
  const result back = unpack_or_throw(pack(sent));
  EXPECT_EQ(back.executions, sent.executions);
  EXPECT_EQ(back.seconds, sent.seconds);
  EXPECT_EQ(back.outcomes, sent.outcomes);
  EXPECT_EQ(back.synchronisations, sent.synchronisations);
  ASSERT_TRUE(back.failure);
  EXPECT_EQ(back.failure->schedule, sent.failure->schedule);
  EXPECT_EQ(back.failure->trace, sent.failure->trace);
  EXPECT_TRUE(pack(back) == pack(sent));
}

TEST(transport, reads_every_member_of_format_1) {
  const std::string bytes = boost::algorithm::unhex(std::string(in_format_1));
  EXPECT_TRUE(pack(unpack_or_throw(shard::migrate_format_1(bytes))) == pack(full_result()));
  EXPECT_THROW(shard::migrate_format_1(bytes + 'x'), std::runtime_error);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(shard::migrate_format_1(bytes.substr(0, size)), std::runtime_error);
  }
}

TEST(transport, goes_by_names) {
  EXPECT_EQ(unpack_edited("/engine/names", {"relacy", "rc11"}).value().engine, engine::rc11);
  EXPECT_EQ(unpack_edited("/memory", nullptr).value().memory, "cells");
  EXPECT_FALSE(unpack_edited("/engine/names/1", "another"));
  EXPECT_FALSE(unpack_edited("/another", {1}));
}

TEST(transport, refuses_sizes_that_do_not_fit) {
  EXPECT_FALSE(unpack_edited("/message/sizes/0", 3));
  EXPECT_FALSE(unpack_edited("/outcomes/sizes/0", 3));
  EXPECT_FALSE(unpack_edited("/outcomes/sizes/0", std::uint64_t{1} << 40));
  EXPECT_FALSE(unpack_edited("/verdict/indices/0", 200));
}

TEST(transport, measures_nesting_without_following_it) {
  const char list_of_one = '\x91';
  EXPECT_TRUE(shard::is_nested_too_deeply(std::string(1'000'000, list_of_one)));
  EXPECT_FALSE(shard::is_nested_too_deeply(pack(full_result())));
}

}  // namespace
}  // namespace fencepost::detail
