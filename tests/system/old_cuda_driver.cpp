// Built as libcuda.so.1, this stands in for a driver that is older than any toolkit that slidemill builds with.
// NOLINTNEXTLINE(readability-identifier-naming): the name is NVIDIA's
extern "C" int cuDriverGetVersion(int* version) {
  *version = 10020;
  return 0;
}
