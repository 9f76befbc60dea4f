#include "process/transport.hpp"

#include "process/columns.hpp"

namespace fencepost::detail {
namespace columns {

// Shard files store these names. To rename or remove one, migrate the files that have it.
FENCEPOST_RECORD(source_place, file, line, function);
FENCEPOST_RECORD(trace_step, thread, kind, detail, location, read, written, order, site, place,
                 reads_from, stale, synchronises, spurious, culprit, overtakes, closes_cycle, calls,
                 follows, overwritten_by, result_unused);
FENCEPOST_RECORD(call_chain, frames);
FENCEPOST_RECORD(trace_location, name, created);
FENCEPOST_RECORD(trace, steps, locations, calls, failed_in, is_partial);
FENCEPOST_RECORD(site_key, name, access, order);
FENCEPOST_RECORD(site_use, named, place, executions, in_parallel, while_waiting);
FENCEPOST_RECORD(load_buffering_race, read, write);
FENCEPOST_RECORD(failure, kind, message, summary, place, thread, trace, schedule, replay,
                 races_with_free, cause);
FENCEPOST_RECORD(core_counts, executions, blocked, outcomes, sites);
FENCEPOST_RECORD(result, engine, verdict, ok, memory, compiler, message, executions, blocked,
                 seconds, outcomes, reached, load_buffering_races, notes, failure, share_finished,
                 failed_part, sites, synchronisations, threads, operations, memory_model, cores,
                 facts, must_restart, assumptions, samples, bounded_loops, branchings);

// std::memory_order travels as its number, which the ABI fixes; to_string spells consume "acquire".
template <class Enumeration>
concept spelled_in_reports = !std::same_as<Enumeration, std::memory_order> &&
                             std::is_enum_v<Enumeration> && requires(Enumeration value) {
  fencepost::to_string(value);
};

template <spelled_in_reports Enumeration>
struct enumeration<Enumeration> {
  static std::string_view name(Enumeration value) {
    const std::string_view spelling = to_string(value);
    return from_string<Enumeration>(spelling) ? spelling : "";
  }
};

template <>
struct enumeration<step_kind> {
  static std::string_view name(step_kind value) {
    switch (value) {
      case step_kind::load:
        return "load";
      case step_kind::store:
        return "store";
      case step_kind::rmw:
        return "rmw";
      case step_kind::failed_cas:
        return "failed_cas";
      case step_kind::wait:
        return "wait";
      case step_kind::fence:
        return "fence";
      case step_kind::read:
        return "read";
      case step_kind::write:
        return "write";
      case step_kind::construct:
        return "construct";
      case step_kind::destroy:
        return "destroy";
      case step_kind::lock:
        return "lock";
      case step_kind::failed_lock:
        return "failed_lock";
      case step_kind::unlock:
        return "unlock";
      case step_kind::sleep:
        return "sleep";
      case step_kind::wake:
        return "wake";
      case step_kind::notify:
        return "notify";
      case step_kind::choice:
        return "choice";
      case step_kind::spawn:
        return "spawn";
      case step_kind::join:
        return "join";
      case step_kind::call:
        return "call";
    }
    return "";
  }
};

}  // namespace columns

namespace {

// A document's destructor first moves every element to a stack, which takes longer than parsing.
void empty_arrays(columns::document& column) {
  if (column.is_array()) column.clear();
  if (!column.is_object()) return;
  for (columns::document& inner : column) empty_arrays(inner);
}

}  // namespace

std::string pack(const result& found) {
  std::string bytes;
  columns::document written = columns::write<result>({&found});
  columns::document::to_msgpack(written, bytes);
  empty_arrays(written);
  return bytes;
}

result unpack_or_throw(std::string_view bytes) {
  result found;
  columns::document parsed = columns::document::from_msgpack(bytes);
  columns::reader(bytes.size()).read<result>(parsed, {&found});
  empty_arrays(parsed);
  return found;
}

std::optional<result> unpack(std::string_view bytes) {
  try {
    return unpack_or_throw(bytes);
  } catch (const columns::document::exception&) {
    return std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace fencepost::detail
