// The process's connection to kspec. Package wire describes the messages.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "forward.h"

enum { MAX_NAME = 256, MAX_WORDS = KSPEC_MAX_ARGUMENTS + 2, MAX_FRAMES = 16, NOT_JUDGED = 2 };

struct message {
  char name[MAX_NAME + 1];
  uint64_t words[MAX_WORDS];
  uint64_t blob_size;  // Its bytes are still to be received.
};

struct deferred {
  const char *name;
  int count;
  uint64_t arguments[4];
  struct deferred *next;
};

// The lock is held for a whole call. It is recursive because a callback may call again, or fault.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int channel = -1;
static struct deferred *first_deferred, **last_deferred = &first_deferred, **unsent = &first_deferred;
static uint64_t threads, uses_device, parent_used_device;
static __thread uint64_t thread;
static struct sigaction earlier_action;

static void end(const char *why) {
  fflush(stdout);
  if (why) fprintf(stderr, "kspec: %s %s\n", program_invocation_short_name, why);
  fflush(stderr);
  _exit(NOT_JUDGED);
}

static void crash(void) {
  signal(SIGSEGV, SIG_DFL);
  raise(SIGSEGV);
}

static void transfer(int sending, void *bytes, size_t size) {
  for (char *at = bytes; size > 0;) {
    ssize_t done = sending ? send(channel, at, size, MSG_NOSIGNAL) : recv(channel, at, size, 0);
    if (done < 0 && errno == EINTR) continue;
    // The program passed a bad pointer, on which NVIDIA's runtime crashes too.
    if (done < 0 && errno == EFAULT) crash();
    if (done <= 0) end("lost its connection to `kspec run`");
    at += done;
    size -= done;
  }
}

static void send_message(const char *name, int count, const uint64_t *words, const void *blob, uint64_t size) {
  uint32_t counts[] = {strnlen(name, MAX_NAME), count, 1};
  char head[sizeof counts + MAX_NAME + 8 * MAX_WORDS + 8];
  char *at = mempcpy(head, counts, sizeof counts);
  at = mempcpy(at, name, counts[0]);
  at = mempcpy(at, words, 8 * count);
  at = mempcpy(at, &size, 8);
  transfer(1, head, at - head);
  transfer(1, (void *)blob, size);
}

static void reply(uint64_t word) { send_message("data", 1, &word, "", 0); }

static struct message receive_message(void) {
  struct message m = {{0}};
  uint32_t counts[3];
  transfer(0, counts, sizeof counts);
  if (counts[0] > MAX_NAME || counts[1] > MAX_WORDS || counts[2] > 1) end("got a malformed message");
  transfer(0, m.name, counts[0]);
  transfer(0, m.words, 8 * counts[1]);
  transfer(0, &m.blob_size, 8 * counts[2]);
  return m;
}

// receive_blob returns memory to free, with a zero after the bytes.
static char *receive_blob(const struct message *m) {
  char *blob = calloc(m->blob_size + 1, 1);
  if (!blob) end("ran out of memory");
  transfer(0, blob, m->blob_size);
  return blob;
}

static int map_file(void *address, size_t size, const char *path) {
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return errno;
  void *mapped = mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  int error = mapped == address ? 0 : mapped == MAP_FAILED ? errno : EEXIST;
  close(file);
  return error;
}

static int is(const struct message *m, const char *name) { return strcmp(m->name, name) == 0; }

static void obey_with_blob(const struct message *m) {
  char *blob = receive_blob(m);
  if (is(m, "keep")) {
    reply((uint64_t)blob);
    return;
  }
  if (is(m, "print")) {
    fwrite(blob, 1, m->blob_size, m->words[0] == 1 ? stdout : stderr);
  } else if (is(m, "map")) {
    reply(map_file((void *)m->words[0], m->words[1], blob));
  } else if (is(m, "symbol")) {
    reply((uint64_t)dlsym(RTLD_DEFAULT, blob));
  } else {
    end(is(m, "refused") ? NULL : "got an unknown message");
  }
  free(blob);
}

static void obey(const struct message *m) {
  void *address = (void *)m->words[0];
  if (is(m, "read")) {
    send_message("data", 0, m->words, address, m->words[1]);
  } else if (is(m, "write")) {
    transfer(0, address, m->blob_size);
  } else if (is(m, "unmap")) {
    munmap(address, m->words[1]);
  } else if (is(m, "protect")) {
    mprotect(address, m->words[1], m->words[2]);
  } else if (is(m, "call")) {
    ((void (*)(uint64_t, uint64_t, uint64_t))address)(m->words[1], m->words[2], m->words[3]);
    reply(0);
  } else {
    obey_with_blob(m);
  }
}

static uint64_t await_answer(void) {
  for (;;) {
    struct message m = receive_message();
    if (is(&m, "ok")) {
      uses_device |= m.words[1];
      return m.words[0];
    }
    obey(&m);
  }
}

static uint64_t request(const char *name, int count, const uint64_t *arguments, void **stack, int frames) {
  uint64_t words[MAX_WORDS] = {thread, parent_used_device};
  for (int i = 0; i < count; i++) words[2 + i] = arguments[i];
  send_message(name, 2 + count, words, stack, frames * sizeof *stack);
  return await_answer();
}

// kspec says whether the access may be made again. If not, the fault goes where it would have gone without kspec.
static void on_fault(int number, siginfo_t *info, void *context) {
  uint64_t address = (uint64_t)info->si_addr;
  if (address >= KSPEC_ARENA_START && address < KSPEC_ARENA_END && kspec_call("fault", 1, &address)) return;
  // The earlier handler may in turn pass it back to this one.
  static __thread int is_passed_on;
  if (is_passed_on++ || earlier_action.sa_handler == SIG_DFL || earlier_action.sa_handler == SIG_IGN) {
    crash();
  } else if (earlier_action.sa_flags & SA_SIGINFO) {
    earlier_action.sa_sigaction(number, info, context);
  } else {
    earlier_action.sa_handler(number);
  }
  is_passed_on = 0;
}

// Test frameworks set handlers of their own around each test, so every call puts this one first again.
static void watch_faults(void) {
  struct sigaction own = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER}, replaced;
  sigaction(SIGSEGV, &own, &replaced);
  if (replaced.sa_sigaction != on_fault) earlier_action = replaced;
}

static void open_channel(void) {
  struct sockaddr_un address = {AF_UNIX};
  const char *path = getenv("KSPEC_SOCKET");
  strncpy(address.sun_path, path ? path : "", sizeof address.sun_path - 1);
  channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(channel, (struct sockaddr *)&address, sizeof address) != 0) end("cannot reach `kspec run`");
  uint64_t pid = getpid();
  send_message("cudart", 1, &pid, program_invocation_name, strlen(program_invocation_name));
  await_answer();
}

static void after_fork(void) {
  lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  if (channel >= 0) close(channel);
  channel = -1;
  unsent = &first_deferred;
  parent_used_device |= uses_device;
}

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, after_fork); }

uint64_t kspec_call(const char *name, int count, const uint64_t *arguments) {
  int saved_errno = errno, cancellation;
  void *stack[MAX_FRAMES];
  int frames = backtrace(stack, MAX_FRAMES);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  pthread_mutex_lock(&lock);
  if (!thread) thread = ++threads;
  if (channel < 0) open_channel();
  watch_faults();
  for (struct deferred *d; (d = *unsent); unsent = &d->next) request(d->name, d->count, d->arguments, stack, 0);
  uint64_t result = request(name, count, arguments, stack, frames);
  pthread_mutex_unlock(&lock);
  pthread_setcancelstate(cancellation, NULL);
  errno = saved_errno;
  return result;
}

uint64_t kspec_defer(const char *name, int count, const uint64_t *arguments) {
  struct deferred *d = malloc(sizeof *d);
  if (!d) end("ran out of memory");
  *d = (struct deferred){name, count};
  memcpy(d->arguments, arguments, 8 * count);
  // The caller may hold the loader's lock, for which a call in another thread may be waiting. So this takes none.
  __atomic_store_n(__atomic_exchange_n(&last_deferred, &d->next, __ATOMIC_ACQ_REL), d, __ATOMIC_RELEASE);
  return arguments[0];
}

uint64_t kspec_gather(__typeof__(kspec_call) *send, const char *name, int count, uint64_t first, va_list rest) {
  uint64_t arguments[KSPEC_MAX_ARGUMENTS] = {first};
  for (int i = 1; i < count; i++) arguments[i] = va_arg(rest, uint64_t);
  return send(name, count, arguments);
}
