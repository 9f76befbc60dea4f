#include "platform/live_state.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <unordered_map>
#include <vector>

#include "platform/x86_64/decoded.hpp"
#include "platform/x86_64/function_flow.hpp"

namespace fencepost::detail::platform {
namespace liveness {

std::uint64_t hash_in(std::uint64_t hash, std::uint64_t word) {
  const auto product = static_cast<unsigned __int128>(hash + word + 1) * 0x9e3779b97f4a7c15;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

std::uint64_t hash_in(std::uint64_t hash, std::span<const std::uintptr_t> words) {
  for (const std::uintptr_t word : words) hash = hash_in(hash, word);
  return hash;
}

// Bit i is the byte i + 1 below the frame pointer. Those further down are always live.
constexpr std::int64_t tracked_bytes = 1024;

struct live_set {
  void add(function_flow::slot bytes, bool is_live) {
    for (std::int64_t at = bytes.offset; at < bytes.offset + bytes.size; ++at) {
      if (at < 0 && at >= -tracked_bytes) frame[-at - 1] = is_live;
    }
  }

  bool operator==(const live_set&) const = default;

  std::bitset<tracked_bytes> frame;
  std::uint16_t registers = 0;
};

// Before each step.
std::vector<live_set> solve(const function_flow& flow) {
  std::vector<live_set> live(flow.steps.size());
  for (bool grew = true; std::exchange(grew, false);) {
    for (std::size_t i = live.size(); i-- > 0;) {
      const function_flow::step& step = flow.steps[i];
      live_set found;
      if (step.leaves) found = {~found.frame, 0xffff};
      for (const std::size_t next : step.successors) {
        found.frame |= live[next].frame;
        found.registers |= live[next].registers;
      }
      found.registers = (found.registers & ~step.overwrites) | step.reads;
      if (step.overwrites_slot) found.add(*step.overwrites_slot, false);
      for (const function_flow::slot each : step.reads_slots) found.add(each, true);
      grew = std::exchange(live[i], found) != found || grew;
    }
  }
  return live;
}

bool leads_back_to(const function_flow& flow, std::size_t start) {
  std::vector<bool> seen(flow.steps.size());
  for (std::vector<std::size_t> open{start}; !open.empty() && !seen[start];) {
    const function_flow::step& step = flow.steps[open.back()];
    open.pop_back();
    if (step.leaves) return true;
    for (const std::size_t next : step.successors) {
      if (!seen[next]) open.push_back(next);
      seen[next] = true;
    }
  }
  return seen[start];
}

// What is live in a frame while one of its calls is in progress.
struct call_site {
  bool is_known = false;
  bool is_in_loop = false;
  std::array<bool, 5> register_is_live{};
  std::array<std::size_t, 5> register_saved_below{};  // in words, or zero
  std::vector<std::uint64_t> live_bytes{};  // of each word below the frame pointer, downwards
};

}  // namespace liveness

using liveness::call_site;
using liveness::hash_in;
using liveness::live_set;
using liveness::tracked_bytes;

class live_states::analyses {
 public:
  explicit analyses(const code_map& code) : code_(code) {}

  // Calls visit(site, bottom, top) for each frame that is understood, from the innermost, with its
  // extent in words. Returns where the rest of the stack begins.
  template <class Visitor>
  std::size_t for_each_frame(const thread_view& thread, Visitor visit) {
    std::size_t record = 0;
    for (;;) {
      const call_site& site = site_at(thread.stack[record + 1]);
      const std::size_t outer = (thread.stack[record] - thread.frame) / 8;
      if (!site.is_known || outer < record + 2 + site.live_bytes.size() ||
          outer + 2 > thread.stack.size()) {
        return record;
      }
      visit(site, record + 2, outer);
      record = outer;
    }
  }

 private:
  struct function {
    std::optional<function_flow> flow;
    std::vector<live_set> live;
  };

  const call_site& site_at(std::uintptr_t return_address) {
    auto& [address, site] = recent_[return_address % recent_.size()];
    if (address == return_address && site != nullptr) return *site;
    const auto [known, is_new] = sites_.try_emplace(return_address);
    if (is_new) known->second = analyse(return_address);
    address = return_address;
    return *(site = &known->second);
  }

  call_site analyse(std::uintptr_t return_address) {
    const std::optional<address_range> bounds = code_.hooked_function_at(return_address - 1);
    if (!bounds) return {};
    const auto [known, is_new] = functions_.try_emplace(bounds->start);
    auto& [flow, live] = known->second;
    if (is_new) flow = function_flow::of(code_, *bounds);
    if (!flow) return {};
    if (is_new) live = liveness::solve(*flow);
    const auto call =
        std::ranges::lower_bound(flow->steps, return_address, {}, &function_flow::step::end);
    if (call == flow->steps.end() || call->end != return_address || !call->is_call) return {};
    live_set after;
    for (const std::size_t next : call->successors) {
      after.frame |= live[next].frame;
      after.registers |= live[next].registers;
    }
    call_site site{true, liveness::leads_back_to(*flow, call - flow->steps.begin())};
    for (std::size_t i = 0; i < gpr::callee_saved.size(); ++i) {
      site.register_is_live[i] = (after.registers >> gpr::callee_saved[i] & 1) != 0;
      site.register_saved_below[i] = -flow->saved_at[gpr::callee_saved[i]] / 8;
    }
    site.live_bytes.resize(std::min(-flow->bottom_of_locals, tracked_bytes) / 8);
    for (std::int64_t at = flow->top_of_locals - 1; - at <= 8 * std::ssize(site.live_bytes); --at) {
      if (at < flow->lowest_exposed && !after.frame[-at - 1]) continue;
      site.live_bytes[(-at - 1) / 8] |= std::uint64_t{0xff} << 8 * (at & 7);
    }
    return site;
  }

  const code_map& code_;
  std::map<std::uintptr_t, function> functions_;
  std::unordered_map<std::uintptr_t, call_site> sites_;
  std::array<std::pair<std::uintptr_t, const call_site*>, 512> recent_{};
};

std::uint64_t hash_of_every_byte(const thread_view& thread) {
  return hash_in(hash_in(thread.frame, thread.callee_saved), thread.stack);
}

live_states::live_states(const code_map& code) : analyses_(std::make_unique<analyses>(code)) {}
live_states::~live_states() = default;

// A register belongs to the innermost function that has saved it.
std::uint64_t live_states::hash_of(const thread_view& thread) {
  std::uint64_t hash = thread.frame;
  std::array<std::uintptr_t, 5> registers = thread.callee_saved;
  const auto add_frame = [&](const call_site& site, std::size_t bottom, std::size_t top) {
    const std::size_t tracked = site.live_bytes.size();
    hash = hash_in(hash, thread.stack.subspan(bottom - 2, top - tracked - bottom + 2));
    for (std::size_t i = 0; i < tracked; ++i) {
      if (site.live_bytes[i] != 0)
        hash = hash_in(hash, thread.stack[top - 1 - i] & site.live_bytes[i]);
    }
    for (std::size_t i = 0; i < registers.size(); ++i) {
      if (site.register_is_live[i]) hash = hash_in(hash, registers[i]);
      if (site.register_saved_below[i] != 0)
        registers[i] = thread.stack[top - site.register_saved_below[i]];
    }
  };
  const std::size_t rest = analyses_->for_each_frame(thread, add_frame);
  return hash_in(hash_in(hash, registers), thread.stack.subspan(rest));
}

bool live_states::may_be_in_loop(const thread_view& thread) {
  bool found = false;
  analyses_->for_each_frame(thread, [&](const call_site& site, std::size_t, std::size_t) {
    found = found || site.is_in_loop;
  });
  return found;
}

}  // namespace fencepost::detail::platform
