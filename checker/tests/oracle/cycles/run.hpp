// What a listing means, for the oracle. There is no memory: threads run one after another, and each
// read returns what it is told to.
#pragma once

#include <string>
#include <vector>

#include "../axioms.hpp"
#include "listing.hpp"

namespace fencepost::oracle::cycles {

struct step {
  event made{};  // with no source yet
  verb kind = verb::load;
  const statement* by = nullptr;
  int turn = 0;  // tells apart the steps that one statement makes
  bool reads = false;
  int read = 0;
  bool spurious = false;
  bool blocks = false;  // a spin that its value does not end

  bool is_same_as(const step& other) const { return by == other.by && turn == other.turn; }
};

// Whether both are in one thread, with no spawn or join between them.
bool in_one_stretch(const event& a, const event& b);

class read_policy {
 public:
  // `latest` is what the thread last read or wrote at that location.
  virtual int value_for(const step& reader, int latest) = 0;
  virtual bool fails_spuriously(const step& cas) = 0;

 protected:
  ~read_policy() = default;
};

// With `logs`, also appends each thread's log to it, in the order in which the threads end.
std::vector<step> run(const listing& subject, read_policy& policy, std::string* logs = nullptr);

}  // namespace fencepost::oracle::cycles
