// What programs tell the sanitizers, and ask of them.
//
// Libraries tell ThreadSanitizer of orderings that it cannot see, and of races that it should
// ignore. We see the orderings, and believe nobody. Each function is weak, since a program may
// define its own so that it links without a sanitizer.
#include <cstddef>
#include <cstdint>
#include <cstring>

extern "C" {
void __tsan_init() {}
}

// The caller removes its arguments, so a function that reads none need not declare them.
#define FENCEPOST_ANSWER(name, value) \
  extern "C" [[gnu::weak]] decltype(value) name() { return value; }
#define FENCEPOST_IGNORE(name) \
  extern "C" [[gnu::weak]] void name() {}

namespace fencepost::detail::instrumented {

void announce_read(const void* address, std::size_t size) __asm__("__tsan_read_range");
void announce_write(const void* address, std::size_t size) __asm__("__tsan_write_range");

namespace {

// Programs only hand a fiber or a tag back, but may first test it for null.
constexpr char opaque_handle = 0;

}  // namespace

// <sanitizer/tsan_interface.h>, less the callbacks that a program defines.
FENCEPOST_IGNORE(__tsan_acquire)
FENCEPOST_IGNORE(__tsan_release)
FENCEPOST_IGNORE(__tsan_ignore_thread_begin)
FENCEPOST_IGNORE(__tsan_ignore_thread_end)
FENCEPOST_IGNORE(__tsan_flush_memory)
FENCEPOST_IGNORE(__tsan_mutex_create)
FENCEPOST_IGNORE(__tsan_mutex_destroy)
FENCEPOST_IGNORE(__tsan_mutex_pre_lock)
FENCEPOST_IGNORE(__tsan_mutex_post_lock)
FENCEPOST_ANSWER(__tsan_mutex_pre_unlock, 0)
FENCEPOST_IGNORE(__tsan_mutex_post_unlock)
FENCEPOST_IGNORE(__tsan_mutex_pre_signal)
FENCEPOST_IGNORE(__tsan_mutex_post_signal)
FENCEPOST_IGNORE(__tsan_mutex_pre_divert)
FENCEPOST_IGNORE(__tsan_mutex_post_divert)
FENCEPOST_IGNORE(__tsan_check_no_mutexes_held)
FENCEPOST_ANSWER(__tsan_external_register_tag, &opaque_handle)
FENCEPOST_IGNORE(__tsan_external_register_header)
FENCEPOST_IGNORE(__tsan_external_assign_tag)
FENCEPOST_IGNORE(__tsan_external_read)
FENCEPOST_IGNORE(__tsan_external_write)
FENCEPOST_ANSWER(__tsan_get_current_fiber, &opaque_handle)
FENCEPOST_ANSWER(__tsan_create_fiber, &opaque_handle)
FENCEPOST_IGNORE(__tsan_destroy_fiber)
FENCEPOST_IGNORE(__tsan_switch_to_fiber)
FENCEPOST_IGNORE(__tsan_set_fiber_name)
FENCEPOST_ANSWER(__tsan_get_current_report, static_cast<void*>(nullptr))
FENCEPOST_ANSWER(__tsan_get_report_data, 0)
FENCEPOST_ANSWER(__tsan_get_report_stack, 0)
FENCEPOST_ANSWER(__tsan_get_report_mop, 0)
FENCEPOST_ANSWER(__tsan_get_report_loc, 0)
FENCEPOST_ANSWER(__tsan_get_report_mutex, 0)
FENCEPOST_ANSWER(__tsan_get_report_thread, 0)
FENCEPOST_ANSWER(__tsan_get_report_unique_tid, 0)

// The dynamic annotations.
FENCEPOST_IGNORE(AnnotateHappensBefore)
FENCEPOST_IGNORE(AnnotateHappensAfter)
FENCEPOST_IGNORE(AnnotateBenignRace)
FENCEPOST_IGNORE(AnnotateBenignRaceSized)
FENCEPOST_IGNORE(AnnotateExpectRace)
FENCEPOST_IGNORE(AnnotateFlushExpectedRaces)
FENCEPOST_IGNORE(AnnotateEnableRaceDetection)
FENCEPOST_IGNORE(AnnotateIgnoreReadsBegin)
FENCEPOST_IGNORE(AnnotateIgnoreReadsEnd)
FENCEPOST_IGNORE(AnnotateIgnoreWritesBegin)
FENCEPOST_IGNORE(AnnotateIgnoreWritesEnd)
FENCEPOST_IGNORE(AnnotateIgnoreSyncBegin)
FENCEPOST_IGNORE(AnnotateIgnoreSyncEnd)
FENCEPOST_IGNORE(AnnotateCondVarSignal)
FENCEPOST_IGNORE(AnnotateCondVarSignalAll)
FENCEPOST_IGNORE(AnnotateCondVarWait)
FENCEPOST_IGNORE(AnnotateMutexIsNotPHB)
FENCEPOST_IGNORE(AnnotateMutexIsUsedAsCondVar)
FENCEPOST_IGNORE(AnnotateRWLockCreate)
FENCEPOST_IGNORE(AnnotateRWLockCreateStatic)
FENCEPOST_IGNORE(AnnotateRWLockDestroy)
FENCEPOST_IGNORE(AnnotateRWLockAcquired)
FENCEPOST_IGNORE(AnnotateRWLockReleased)
FENCEPOST_IGNORE(AnnotateBarrierInit)
FENCEPOST_IGNORE(AnnotateBarrierWaitBefore)
FENCEPOST_IGNORE(AnnotateBarrierWaitAfter)
FENCEPOST_IGNORE(AnnotateBarrierDestroy)
FENCEPOST_IGNORE(AnnotatePCQCreate)
FENCEPOST_IGNORE(AnnotatePCQDestroy)
FENCEPOST_IGNORE(AnnotatePCQGet)
FENCEPOST_IGNORE(AnnotatePCQPut)
FENCEPOST_IGNORE(AnnotateNewMemory)
FENCEPOST_IGNORE(AnnotateMemoryIsInitialized)
FENCEPOST_IGNORE(AnnotateMemoryIsUninitialized)
FENCEPOST_IGNORE(AnnotatePublishMemoryRange)
FENCEPOST_IGNORE(AnnotateUnpublishMemoryRange)
FENCEPOST_IGNORE(AnnotateTraceMemory)
FENCEPOST_IGNORE(AnnotateThreadName)
FENCEPOST_IGNORE(AnnotateFlushState)
FENCEPOST_IGNORE(AnnotateNoOp)
FENCEPOST_IGNORE(WTFAnnotateHappensBefore)
FENCEPOST_IGNORE(WTFAnnotateHappensAfter)
FENCEPOST_IGNORE(WTFAnnotateBenignRaceSized)
FENCEPOST_ANSWER(RunningOnValgrind, 0)
FENCEPOST_ANSWER(ValgrindSlowdown, 1.0)
FENCEPOST_ANSWER(ThreadSanitizerQuery, static_cast<const char*>("0"))

// <sanitizer/common_interface_defs.h>, likewise.
FENCEPOST_IGNORE(__sanitizer_set_report_path)
FENCEPOST_IGNORE(__sanitizer_set_report_fd)
FENCEPOST_ANSWER(__sanitizer_get_report_path, static_cast<void*>(nullptr))
FENCEPOST_IGNORE(__sanitizer_sandbox_on_notify)
FENCEPOST_IGNORE(__sanitizer_report_error_summary)
FENCEPOST_IGNORE(__sanitizer_set_death_callback)
FENCEPOST_IGNORE(__sanitizer_print_stack_trace)
FENCEPOST_IGNORE(__sanitizer_print_memory_profile)
FENCEPOST_IGNORE(__sanitizer_start_switch_fiber)
FENCEPOST_ANSWER(__sanitizer_acquire_crash_state, 1)
FENCEPOST_ANSWER(__sanitizer_get_module_and_offset_for_pc, 0)
FENCEPOST_IGNORE(__sanitizer_annotate_contiguous_container)
FENCEPOST_IGNORE(__sanitizer_annotate_double_ended_contiguous_container)
FENCEPOST_IGNORE(__sanitizer_copy_contiguous_container_annotations)
FENCEPOST_ANSWER(__sanitizer_verify_contiguous_container, 1)
FENCEPOST_ANSWER(__sanitizer_verify_double_ended_contiguous_container, 1)
FENCEPOST_ANSWER(__sanitizer_contiguous_container_find_bad_address, static_cast<void*>(nullptr))
FENCEPOST_ANSWER(__sanitizer_double_ended_contiguous_container_find_bad_address,
                 static_cast<void*>(nullptr))

extern "C" {

[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* /*saved*/, const void** old_bottom,
                                                   std::size_t* old_size) {
  if (old_bottom != nullptr) *old_bottom = nullptr;
  if (old_size != nullptr) *old_size = 0;
}

[[gnu::weak]] void __sanitizer_symbolize_pc(void* /*code*/, const char* /*format*/, char* text,
                                            std::size_t size) {
  if (size != 0) *text = '\0';
}

[[gnu::weak]] void __sanitizer_symbolize_global(void* /*data*/, const char* /*format*/, char* text,
                                                std::size_t size) {
  if (size != 0) *text = '\0';
}

}  // extern "C"

// These are no annotations: they make the program's access for it, so it is checked.
#define FENCEPOST_UNALIGNED(bits)                                                               \
  extern "C"                                                                                    \
      [[gnu::weak]] std::uint##bits##_t __sanitizer_unaligned_load##bits(const void* address) { \
    std::uint##bits##_t value = 0;                                                              \
    announce_read(address, sizeof value);                                                       \
    std::memcpy(&value, address, sizeof value);                                                 \
    return value;                                                                               \
  }                                                                                             \
  extern "C" [[gnu::weak]] void __sanitizer_unaligned_store##bits(void* address,                \
                                                                  std::uint##bits##_t value) {  \
    announce_write(address, sizeof value);                                                      \
    std::memcpy(address, &value, sizeof value);                                                 \
  }

FENCEPOST_UNALIGNED(16)
FENCEPOST_UNALIGNED(32)
FENCEPOST_UNALIGNED(64)

}  // namespace fencepost::detail::instrumented
