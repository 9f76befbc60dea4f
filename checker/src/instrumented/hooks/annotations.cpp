// Libraries tell ThreadSanitizer of orderings that it cannot see. We see them, and believe nobody.
extern "C" {
void __tsan_init() {}
void __tsan_func_entry(void* /*caller*/) {}
void __tsan_func_exit() {}
void __tsan_ignore_thread_begin() {}
void __tsan_ignore_thread_end() {}
void __tsan_acquire(void* /*address*/) {}
void __tsan_release(void* /*address*/) {}
void __tsan_mutex_destroy(void* /*address*/, unsigned /*flags*/) {}
void __tsan_mutex_pre_lock(void* /*address*/, unsigned /*flags*/) {}
void __tsan_mutex_post_lock(void* /*address*/, unsigned /*flags*/, int /*depth*/) {}
int __tsan_mutex_pre_unlock(void* /*address*/, unsigned /*flags*/) { return 0; }
void __tsan_mutex_post_unlock(void* /*address*/, unsigned /*flags*/) {}
void __tsan_mutex_pre_signal(void* /*address*/, unsigned /*flags*/) {}
void __tsan_mutex_post_signal(void* /*address*/, unsigned /*flags*/) {}
void AnnotateHappensBefore(const char* /*file*/, int /*line*/, void* /*address*/) {}
void AnnotateHappensAfter(const char* /*file*/, int /*line*/, void* /*address*/) {}
}
