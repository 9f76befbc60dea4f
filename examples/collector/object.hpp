// An object in the heap, laid out so that damage shows.
//
//   word 0         its identity: a serial number, the mutator that made it, and its shape
//   each field     two words: a coloured pointer, and the identity that it should lead to
//   payload        words that follow from the identity
//
// Only the pointers are accessed atomically. The rest is plain memory, so ThreadSanitizer reports
// any primitive that fails to publish an object or to protect a page.
#pragma once

#include <cstddef>
#include <cstdint>

#include <fencepost/load_barrier.hpp>
#include <fencepost/sync.hpp>

namespace collector {

using word = fencepost::atomic<std::uint64_t>;
inline constexpr std::size_t word_bytes = 8;

struct identity {
  static constexpr std::size_t most_fields = 4;
  static constexpr std::size_t most_payload = 6;

  static constexpr identity of(std::uint64_t serial, std::size_t owner, std::size_t fields,
                               std::size_t payload) {
    return {serial << 16 | owner << 8 | fields << 4 | payload};
  }

  constexpr std::size_t owner() const { return bits >> 8 & 0xFF; }
  constexpr std::size_t fields() const { return bits >> 4 & 0xF; }
  constexpr std::size_t payload() const { return bits & 0xF; }
  constexpr std::size_t words() const { return 1 + 2 * fields() + payload(); }
  constexpr std::size_t bytes() const { return words() * word_bytes; }

  std::uint64_t bits;
};

inline constexpr std::size_t largest_object =
    identity::of(0, 0, identity::most_fields, identity::most_payload).bytes();

// Any thread may load the slot. Only its owner stores there, or touches `expected`.
struct field {
  fencepost::reference_slot& slot;
  word& expected;  // 0 beside null
};

// A view of one copy of an object. The next safepoint may end its validity.
class object {
 public:
  object(word* words, std::uint64_t offset)
      : words_(words), offset_(offset), id_{words[0].load_plain()} {}

  // Its fields are null, because a free page is all zeros.
  static object create(word* words, std::uint64_t offset, identity id) {
    words[0].store_plain(id.bits);
    const object made(words, offset);
    for (std::size_t i = made.payload_start(); i < id.words(); ++i) {
      words[i].store_plain(made.pattern(i));
    }
    return made;
  }

  std::uint64_t offset() const { return offset_; }
  identity id() const { return id_; }
  field field_at(std::size_t index) const { return {words_[1 + 2 * index], words_[2 + 2 * index]}; }

  bool payload_is_intact() const {
    for (std::size_t i = payload_start(); i < id_.words(); ++i) {
      if (words_[i].load_plain() != pattern(i)) return false;
    }
    return id_.fields() != 0 && id_.payload() != 0;
  }

  // Nobody writes to an object that is being moved: the barrier leads every thread to the copy.
  void copy_to(word* target) const {
    for (std::size_t i = 0; i < id_.words(); ++i) target[i].store_plain(words_[i].load_plain());
  }

 private:
  std::size_t payload_start() const { return 1 + 2 * id_.fields(); }
  std::uint64_t pattern(std::size_t index) const {
    return (id_.bits ^ index << 56) * 0x9E37'79B9'7F4A'7C15;
  }

  word* words_;
  std::uint64_t offset_;
  identity id_;
};

// References from outside the heap. They never move, and pass through the barrier like any field.
class root_table {
 public:
  explicit root_table(std::size_t size) : words_(2 * size) {}

  std::size_t size() const { return words_.size() / 2; }
  field operator[](std::size_t index) { return {words_[2 * index], words_[2 * index + 1]}; }

 private:
  fencepost::atomic_words words_;
};

}  // namespace collector
