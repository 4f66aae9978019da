// Preloaded into a process, this notes how much of each file has been synced: see volatile-disk.ts.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_file(int fd, struct statx *file) {
  return statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, file) == 0 &&
         S_ISREG(file->stx_mode);
}

// The name follows a file through renames. Inode numbers are reused, hence the time of birth.
static void note(const struct statx *file, uint64_t synced_bytes) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%llu-%llu", getenv("AMBA_TEST_SYNC_NOTES"), file->stx_ino,
           file->stx_btime.tv_sec * 1000000000ULL + file->stx_btime.tv_nsec);
  int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (fd < 0 || dprintf(fd, "%020llu", (unsigned long long)synced_bytes) < 0) abort();
  close(fd);
}

// The size is taken first: what another thread appends during the sync is not covered by it.
static int sync_and_note(long call, int fd) {
  struct statx file;
  int noted = is_file(fd, &file);
  int result = syscall(call, fd);
  if (noted && result == 0) note(&file, file.stx_size);
  return result;
}

int fsync(int fd) { return sync_and_note(SYS_fsync, fd); }
int fdatasync(int fd) { return sync_and_note(SYS_fdatasync, fd); }

// Writes through memory cannot be seen, so such a file counts as synced. Kafka's indexes are such.
void *mmap(void *at, size_t length, int protection, int flags, int fd, off_t offset) {
  struct statx file;
  if ((flags & MAP_SHARED) && (protection & PROT_WRITE) && is_file(fd, &file)) note(&file, INT64_MAX);
  return (void *)syscall(SYS_mmap, at, length, protection, flags, fd, offset);
}

void *mmap64(void *, size_t, int, int, int, off_t) __attribute__((alias("mmap")));
