#include "platform/unwinding.hpp"

#include <unwind.h>

namespace fencepost::detail::platform {
namespace {

#if defined(__x86_64__)
constexpr std::array preserved_registers{3, 6, 12, 13, 14, 15};
constexpr int stack_pointer = 7;
#elif defined(__aarch64__)
constexpr std::array preserved_registers{19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
constexpr int stack_pointer = 31;
#else
constexpr std::array<int, 0> preserved_registers{};
constexpr int stack_pointer = 31;
#endif

struct walk {
  std::vector<stack_frame> frames;
  std::size_t most;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  walk& so_far = *static_cast<walk*>(data);
  // The unwinder gives the canonical address of the frame that this one called.
  const std::uintptr_t bottom = _Unwind_GetCFA(context);
  if (!so_far.frames.empty()) so_far.frames.back().canonical_address = bottom;
  int interrupted = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (address == 0 || so_far.frames.size() == so_far.most) return _URC_END_OF_STACK;
  stack_frame& frame = so_far.frames.emplace_back();
  frame.return_address = address + static_cast<unsigned>(interrupted);
  frame.registers[stack_pointer] = bottom;
  for (const int number : preserved_registers) {
    frame.registers[number] = _Unwind_GetGR(context, number);
  }
  return _URC_NO_REASON;
}

}  // namespace

std::vector<stack_frame> unwind_frames(std::size_t most) {
  walk made{{}, most};
  made.frames.reserve(24);
  _Unwind_Backtrace(add_frame, &made);
  return std::move(made.frames);
}

}  // namespace fencepost::detail::platform
