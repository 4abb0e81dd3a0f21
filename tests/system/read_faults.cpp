// Preloaded into the program, this makes reads fail with EIO. SLIDEMILL_READ_FAULT is "FIRST COUNT PATH": of the reads
// of that file, counted from 1, so many fail from that one on. Each failure is told on standard error.
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace {

std::atomic<long> reads = 0;

bool Fails(int descriptor) {
  char* rest = std::getenv("SLIDEMILL_READ_FAULT");
  if (rest == nullptr) return false;
  const long first = std::strtol(rest, &rest, 10);
  const long count = std::strtol(rest, &rest, 10);
  struct stat wanted {};
  struct stat found {};
  if (stat(rest + 1, &wanted) != 0 || fstat(descriptor, &found) != 0) return false;
  if (wanted.st_dev != found.st_dev || wanted.st_ino != found.st_ino) return false;
  const long number = ++reads;
  if (number < first || number - first >= count) return false;
  std::fputs("a read was made to fail\n", stderr);
  errno = EIO;
  return true;
}

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the C library's names

ssize_t read(int descriptor, void* to, size_t count) {
  return Fails(descriptor) ? -1 : REAL(read)(descriptor, to, count);
}

ssize_t pread(int descriptor, void* to, size_t count, off_t offset) {
  return Fails(descriptor) ? -1 : REAL(pread)(descriptor, to, count, offset);
}

// OpenSlide reads so, and the C library's own call of `read` cannot be replaced.
size_t fread(void* to, size_t size, size_t count, FILE* file) {
  return Fails(fileno(file)) ? 0 : REAL(fread)(to, size, count, file);
}

// NOLINTEND(readability-identifier-naming)
