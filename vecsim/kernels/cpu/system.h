// All that differs between Linux, macOS and Windows. Its twin in Python is systems.py.
//
// The kernels are written for POSIX. This comes before each of them, and supplies what a system lacks.
#pragma once
#include "games/kit/portable.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))

// The least that a thread gets. A kernel keeps whole tiles and a launch's rows there.
constexpr u64 stack_bytes = STACK_BYTES;

// The mode says how floats are rounded, and whether tiny ones are flushed to zero. Each thread has its own.
#ifdef __x86_64__
inline void spin_once() { __builtin_ia32_pause(); }
inline u64 float_mode() { return __builtin_ia32_stmxcsr() & ~0x3fu; }  // The low bits only record events.
inline void write_float_mode(u64 mode) { __builtin_ia32_ldmxcsr(mode); }
#else
inline void spin_once() { asm volatile("yield"); }
inline u64 float_mode() {
  u64 mode;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
inline void write_float_mode(u64 mode) { asm volatile("msr fpcr, %0" ::"r"(mode)); }
#endif

#ifdef _WIN32

extern "C" void* CreateThread(void* security, u64 stack, void* (*body)(void*), void* argument, u32 flags,
                              u32* id);
extern "C" u32 WaitForSingleObject(void* thread, u32 milliseconds);
extern "C" int CloseHandle(void* thread);
extern "C" int SwitchToThread();
extern "C" int QueryPerformanceCounter(i64* ticks);
extern "C" int QueryPerformanceFrequency(i64* ticks_a_second);
extern "C" void AcquireSRWLockExclusive(void* lock);
extern "C" void ReleaseSRWLockExclusive(void* lock);
extern "C" int SleepConditionVariableSRW(void* condition, void* lock, u32 milliseconds, u32 flags);
extern "C" void WakeAllConditionVariable(void* condition);
extern "C" void* __acrt_iob_func(u32 descriptor);
extern "C" int __stdio_common_vfprintf(u64 options, void* stream, const char* format, void* locale,
                                       __builtin_va_list values);

extern "C" inline int pthread_create(void** thread, const void*, void* (*body)(void*), void* argument) {
  constexpr u32 only_reserve_the_stack = 0x10000;
  *thread = CreateThread(nullptr, stack_bytes, body, argument, only_reserve_the_stack, nullptr);
  return *thread == nullptr;
}

extern "C" inline int pthread_join(void* thread, void**) {
  WaitForSingleObject(thread, ~0u);
  return !CloseHandle(thread);
}

extern "C" inline int dprintf(int descriptor, const char* format, ...) {
  __builtin_va_list values;
  __builtin_va_start(values, format);
  int length = __stdio_common_vfprintf(0, __acrt_iob_func(descriptor), format, nullptr, values);
  __builtin_va_end(values);
  return length;
}

inline int sched_yield() { return !SwitchToThread(); }

inline u64 nanoseconds() {
  i64 ticks, frequency;
  QueryPerformanceCounter(&ticks), QueryPerformanceFrequency(&frequency);
  return ticks * (1e9 / frequency);
}

// A lock with its condition variable.
class Signal {
 public:
  void open() { lock_ = condition_ = nullptr; }
  void lock() { AcquireSRWLockExclusive(&lock_); }
  void unlock() { ReleaseSRWLockExclusive(&lock_); }
  void wait() { SleepConditionVariableSRW(&condition_, &lock_, ~0u, 0); }
  void wake_all() { WakeAllConditionVariable(&condition_); }

 private:
  void *lock_, *condition_;
};

// A stack grows by one page at a time, so a function with a larger frame first calls this to
// touch each. It belongs to the compiler's own library, which zig would have to build for every kernel.
#ifdef __x86_64__
// The frame has rax bytes.
asm(R"(
  .text
  .globl ___chkstk_ms
___chkstk_ms:
  push %rcx
  xor %ecx, %ecx
  neg %rax
1:
  sub $4096, %rcx
  test %al, (%rsp, %rcx)
  cmp %rax, %rcx
  jg 1b
  neg %rax
  pop %rcx
  ret
)");
#else
// The frame has 16 x15 bytes.
asm(R"(
  .text
  .balign 4
  .globl __chkstk
__chkstk:
  mov x17, sp
  sub x16, x17, x15, lsl 4
1:
  sub x17, x17, 4096
  ldrb wzr, [x17]
  cmp x17, x16
  b.hi 1b
  ret
)");
#endif

#else

// These are declared here because the build uses no C library's headers. Python has loaded the library
// already.
extern "C" int pthread_attr_init(void* attributes);
extern "C" int pthread_attr_getstacksize(const void* attributes, u64* bytes);
extern "C" int pthread_attr_setstacksize(void* attributes, u64 bytes);
extern "C" int pthread_attr_destroy(void* attributes);
extern "C" int pthread_create(void** thread, const void* attributes, void* (*body)(void*), void* argument);
extern "C" int pthread_join(void* thread, void** result);
extern "C" int pthread_mutex_init(void* mutex, const void* attributes);
extern "C" int pthread_mutex_lock(void* mutex);
extern "C" int pthread_mutex_unlock(void* mutex);
extern "C" int pthread_cond_init(void* condition, const void* attributes);
extern "C" int pthread_cond_wait(void* condition, void* mutex);
extern "C" int pthread_cond_broadcast(void* condition);
extern "C" int sched_yield();
extern "C" int clock_gettime(int clock, void* time);

class Signal {
 public:
  void open() { pthread_mutex_init(mutex_, nullptr), pthread_cond_init(condition_, nullptr); }
  void lock() { pthread_mutex_lock(mutex_); }
  void unlock() { pthread_mutex_unlock(mutex_); }
  void wait() { pthread_cond_wait(condition_, mutex_); }
  void wake_all() { pthread_cond_broadcast(condition_); }

 private:
  u64 mutex_[8], condition_[8];  // as much room as they take on any system
};

inline u64 nanoseconds() {
  i64 time[2];
  clock_gettime(0, time);  // Only the clock of the day has the same number on Linux and macOS.
  return time[0] * 1'000'000'000 + time[1];
}

// A call with no attributes comes here, since macOS would give the thread a stack of only 512 KB.
inline int pthread_create(void** thread, decltype(nullptr), void* (*body)(void*), void* argument) {
  u64 usual_bytes, attributes[16];  // more room than any system's pthread_attr_t takes
  pthread_attr_init(attributes);
  pthread_attr_getstacksize(attributes, &usual_bytes);
  pthread_attr_setstacksize(attributes, larger(usual_bytes, stack_bytes));
  int error = pthread_create(thread, attributes, body, argument);
  pthread_attr_destroy(attributes);
  return error;
}

#endif
