#include "marks.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <fencepost/tricolour_view.hpp>

namespace fencepost::inspect {
namespace {

constexpr std::size_t bits_per_word = 64;

struct unreadable_word {
  std::uint64_t address;
};

// A bitmap's words, read a block at a time. The last block is kept, so that an answer and the word
// printed beside it agree while markers run.
class remote_words {
 public:
  remote_words(memory_source& memory, const bitmap_entry& bitmap)
      : memory_(memory),
        first_address_(bitmap.words),
        per_word_(bitmap.encoding == "mark" ? bits_per_word : tricolour_layout::indices_per_word),
        count_((bitmap.region.size() - 1) / per_word_ + 1) {}

  // Zero beyond the end. Throws unreadable_word.
  std::uint64_t at(std::size_t number) {
    if (number >= count_) return 0;
    if (number - block_first_ >= block_.size()) fetch(number);
    return block_[number - block_first_];
  }

  mark_place place_of(const heap_region& region, std::size_t index) {
    const std::size_t number = index / per_word_;
    return {region.address_of(index), index,      number,
            address_of(number),       at(number), index % per_word_};
  }

  bool is_set(std::size_t index) { return (at(index / per_word_) >> index % per_word_ & 1) != 0; }

 private:
  static constexpr std::size_t block_words = 512;

  std::uint64_t address_of(std::size_t number) const {
    return first_address_ + number * sizeof(std::uint64_t);
  }

  // A block stays within one page, so it is readable exactly if the word is.
  void fetch(std::size_t number) {
    const std::size_t within = address_of(number) / sizeof(std::uint64_t) % block_words;
    block_first_ = number - std::min(number, within);
    block_.resize(std::min(count_, number - within + block_words) - block_first_);
    if (!memory_.read(address_of(block_first_), std::as_writable_bytes(std::span(block_)))) {
      throw unreadable_word{address_of(number)};
    }
  }

  memory_source& memory_;
  std::uint64_t first_address_;
  std::size_t per_word_;
  std::size_t count_;
  std::size_t block_first_ = 0;
  std::vector<std::uint64_t> block_;
};

class mark_reader {
 public:
  mark_reader(memory_source& memory, const table& exported, const bitmap_entry& bitmap)
      : bitmap_(bitmap), words_(memory, bitmap), starts_(exported.find_bitmap(bitmap.starts)) {
    if (starts_ != nullptr) start_words_.emplace(memory, *starts_);
  }

  mark_answer colour_at(const mark_query& query) {
    const std::optional<std::size_t> index = region().index_of(query.address);
    if (!index) return {query, mark_status::outside};
    mark_answer answer{query, mark_status::none, words_.place_of(region(), *index)};
    if (answer.place->address != query.address || !may_start_object(query.address)) return answer;
    answer.status = mark_status::ok;
    answer.assumes_object = starts_ == nullptr;
    if (is_tricolour()) {
      answer.found = tricolour_layout::colour_in(answer.place->word, *index);
    } else {
      answer.found = words_.is_set(*index) ? colour::black : colour::white;
    }
    return answer;
  }

  mark_answer search(const mark_query& query) {
    if (query.wanted && starts_ == nullptr && *query.wanted != colour::black &&
        *query.wanted != colour::grey) {
      throw inspect_error(
          fmt::format("a search for white or invalid needs to know where objects start, and bitmap "
                      "'{}' was exported without `starts`",
                      bitmap_.name));
    }
    const std::optional<std::size_t> index =
        is_tricolour() ? search_tricolour(query) : search_marks(query);
    if (!index) return {query, mark_status::none};
    return {query, mark_status::ok, words_.place_of(region(), *index), query.wanted};
  }

 private:
  const heap_region& region() const { return bitmap_.region; }
  bool is_tricolour() const { return bitmap_.encoding == "tricolour"; }

  bool may_start_object(std::uint64_t address) {
    if (starts_ == nullptr) return true;
    const std::optional<std::size_t> index = starts_->region.index_of(address);
    return index && starts_->region.address_of(*index) == address && start_words_->is_set(*index);
  }

  std::size_t start_of(const mark_query& query) const {
    const std::optional<std::size_t> index = region().index_of(query.address);
    if (!index) {
      throw inspect_error(fmt::format("{:#x} is outside bitmap '{}', which covers [{:#x}, {:#x})",
                                      query.address, bitmap_.name, region().begin(),
                                      region().end()));
    }
    return *index;
  }

  template <class View>
  std::optional<std::size_t> find_set_bit(const View& view, const mark_query& query) const {
    if (query.question == mark_question::next) return view.next_set_bit(start_of(query)).index;
    if (query.question == mark_question::previous)
      return view.previous_set_bit(start_of(query)).index;
    return *view.is_bit_set(0) ? 0 : view.next_set_bit(0).index;
  }

  template <class View, class... Starts>
  std::optional<std::size_t> find_mark(const View& view, const mark_query& query,
                                       Starts... starts) const {
    if (query.question == mark_question::first)
      return view.first_mark(*query.wanted, starts...).index;
    if (query.question == mark_question::next)
      return view.next_mark(start_of(query), *query.wanted, starts...).index;
    return view.previous_mark(start_of(query), *query.wanted, starts...).index;
  }

  std::optional<std::size_t> search_tricolour(const mark_query& query) {
    const tricolour_view view(region(), bitmap_.words,
                              [this](std::size_t number) { return words_.at(number); });
    if (!query.wanted) return find_set_bit(view, query);
    if (starts_ == nullptr) return find_mark(view, query);
    return find_mark(view, query,
                     [this](std::uintptr_t address) { return may_start_object(address); });
  }

  // Shows the view a bit for each index that has the wanted colour, 63 to a word and with no guard.
  std::optional<std::size_t> search_marks(const mark_query& query) {
    const colour wanted = query.wanted.value_or(colour::black);
    if (wanted != colour::black && wanted != colour::white) {
      throw inspect_error(fmt::format(
          "bitmap '{}' has one bit for each mark, so only black and white", bitmap_.name));
    }
    const tricolour_view view(region(), bitmap_.words, [&](std::size_t number) {
      const std::size_t base = number * tricolour_layout::indices_per_word;
      const std::size_t shift = base % bits_per_word;
      std::uint64_t bits = words_.at(base / bits_per_word) >> shift;
      if (shift > 1) bits |= words_.at(base / bits_per_word + 1) << (bits_per_word - shift);
      bits = (wanted == colour::white ? ~bits : bits) & ~tricolour_layout::guard;
      return query.wanted ? only_objects(bits, base) : bits;
    });
    return find_set_bit(view, query);
  }

  std::uint64_t only_objects(std::uint64_t bits, std::size_t base) {
    for (std::uint64_t left = bits; left != 0; left &= left - 1) {
      const std::size_t index = base + std::countr_zero(left);
      if (index >= region().size() || !may_start_object(region().address_of(index))) {
        bits &= ~(left & -left);
      }
    }
    return bits;
  }

  const bitmap_entry& bitmap_;
  remote_words words_;
  const bitmap_entry* starts_;
  std::optional<remote_words> start_words_;
};

}  // namespace

mark_answer answer_query(memory_source& memory, const table& exported, const bitmap_entry& bitmap,
                         const mark_query& query) {
  if (bitmap.encoding != "tricolour" && bitmap.encoding != "mark") {
    throw inspect_error(
        fmt::format("bitmap '{}' has the encoding '{}', which this program cannot read",
                    bitmap.name, bitmap.encoding));
  }
  mark_reader reader(memory, exported, bitmap);
  try {
    return query.question == mark_question::colour_at ? reader.colour_at(query)
                                                      : reader.search(query);
  } catch (const unreadable_word& word) {
    return {.query = query, .status = mark_status::unavailable, .unreadable_address = word.address};
  }
}

mark_change set_mark(memory_source& memory, const table& exported, const bitmap_entry& bitmap,
                     std::uint64_t address) {
  const mark_query query{mark_question::colour_at, address};
  const mark_answer before = answer_query(memory, exported, bitmap, query);
  const auto refuse = [&](const std::string& cause) {
    throw inspect_error(fmt::format("cannot set a mark at {:#x}: {}", address, cause));
  };
  if (before.status == mark_status::outside) {
    refuse(fmt::format("bitmap '{}' covers [{:#x}, {:#x})", bitmap.name, bitmap.region.begin(),
                       bitmap.region.end()));
  }
  if (before.unreadable_address) refuse("cannot read " + hex(*before.unreadable_address));
  if (before.status == mark_status::none) refuse("no object starts there");
  const mark_place& place = *before.place;
  if (bitmap.encoding == "tricolour" && place.index + 1 == bitmap.region.size()) {
    refuse("no object can start in the last granule");
  }
  const std::uint64_t word = place.word | std::uint64_t{1} << place.bit_in_word;
  memory.write(place.word_address, std::as_bytes(std::span(&word, 1)));
  return {*before.found, answer_query(memory, exported, bitmap, query)};
}

}  // namespace fencepost::inspect
