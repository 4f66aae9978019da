// Preloaded into a process, this steps its wall clock and fills its log's disk: see machine.ts.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct state {
  int32_t clock_offset_s, log_is_full;
};

// Allocators ask for the time before our constructor has run.
static const struct state at_rest;
static const volatile struct state *state = &at_rest;
static int (*true_clock)(clockid_t, struct timespec *);

__attribute__((constructor)) static void attach(void) {
  true_clock = dlsym(RTLD_NEXT, "clock_gettime");
  int fd = open(getenv("AMBA_TEST_MACHINE"), O_RDONLY);
  void *shared = mmap(NULL, sizeof *state, PROT_READ, MAP_SHARED, fd, 0);
  if (shared == MAP_FAILED) abort();
  state = shared;
  close(fd);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  int result = true_clock ? true_clock(clock, now) : syscall(SYS_clock_gettime, clock, now);
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) now->tv_sec += state->clock_offset_s;
  return result;
}

int gettimeofday(struct timeval *now, void *zone) {
  struct timespec precise;
  clock_gettime(CLOCK_REALTIME, &precise);
  if (now) *now = (struct timeval){precise.tv_sec, precise.tv_nsec / 1000};
  return 0;
}

time_t time(time_t *copy) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return copy ? *copy = now.tv_sec : now.tv_sec;
}

ssize_t write(int fd, const void *bytes, size_t length) {
  if (fd != STDERR_FILENO || !state->log_is_full) return syscall(SYS_write, fd, bytes, length);
  errno = ENOSPC;
  return -1;
}
