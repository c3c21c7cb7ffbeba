#include "measure.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static bool print_row(int size) {
  printf("| %s | %d | ", device, size);
  fflush(stdout);
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    CHECK((context = tuff_context_create(device)));
    measure(size);
    tuff_stats end = stats();
    printf(" | %llu | %.1f", (unsigned long long)end.kernels_compiled,
           1e-6 * (double)(end.device_bytes + end.pooled_bytes));
    exit(0);
  }
  int status;
  struct rusage usage;
  CHECK(wait4(child, &status, 0, &usage) == child);
  if (status) puts("failed |");
  else printf(" | %.0f |\n", 1024e-6 * (double)usage.ru_maxrss);
  return status == 0;
}

int main(int argc, char **argv) {
  bool passed = argc > 1 && argv[1][0] != '-';
  for (int i = 2; i < argc; i++) passed &= atoi(argv[i]) > 0;
  if (!passed) {
    fprintf(stderr, "usage: %s DEVICE[,DEVICE...] [SIZE...]\n", argv[0]);
    return 2;
  }
  // Compiling is part of the time, in every run alike.
  setenv("TUFF_VULKAN_NO_CACHE", "1", 1);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  setenv("__GL_SHADER_DISK_CACHE", "0", 1);

  printf("| Device | %s | Kernels compiled | Device MB | Peak MB |\n|---|---|---|---|---|",
         COLUMNS);
  for (const char *bar = COLUMNS; (bar = strchr(bar, '|')); bar++) printf("---|");
  putchar('\n');
  for (device = strtok(argv[1], ","); device; device = strtok(NULL, ",")) {
    for (int i = 2; i < argc; i++) passed &= print_row(atoi(argv[i]));
    for (int i = 0; argc == 2 && SIZES[i]; i++) passed &= print_row(SIZES[i]);
  }
  return !passed;
}
