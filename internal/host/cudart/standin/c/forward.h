// Every function of the stand-in sends its name and its raw arguments to kspec, which knows what they mean.
//
// On Linux, for x86-64 and AArch64, integers and pointers reach a variadic function just as they reach any other.
// So one macro serves for all prototypes.
#include <stdarg.h>
#include <stdint.h>

enum { KSPEC_MAX_ARGUMENTS = 24 };

// kspec_call returns the function's result.
uint64_t kspec_call(const char *name, int count, const uint64_t *arguments);

// kspec_defer keeps a call until the process, or a child that it forks, first needs kspec. It returns the first argument.
uint64_t kspec_defer(const char *name, int count, const uint64_t *arguments);

uint64_t kspec_gather(__typeof__(kspec_call) *send, const char *name, int count, uint64_t first, va_list rest);

#define KSPEC_FUNCTION(send, name, count)                            \
  uint64_t name(uint64_t first, ...) {                               \
    va_list rest;                                                    \
    va_start(rest, first);                                           \
    uint64_t result = kspec_gather(send, #name, count, first, rest); \
    va_end(rest);                                                    \
    return result;                                                   \
  }

// These are weak so that runtime.c can replace a few.
#define FORWARD(name, count) __attribute__((weak)) KSPEC_FUNCTION(kspec_call, name, count)
#define NAME_ONLY(name) \
  __attribute__((weak)) uint64_t name(void) { return kspec_call(#name, 0, 0); }
