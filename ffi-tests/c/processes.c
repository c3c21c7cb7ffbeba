// fork, exit, and the kernel cache that processes share.

#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { LANES = 1 << 20 };

// Wide enough for the CPU's threads to start.
static tuff_array wide_sum(double c) {
  return tuff_sum(tuff_minimum(plus(tuff_arange(context, TUFF_F32, LANES), c), F32(c)));
}

static pid_t start_child(void (*work)(void)) {
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    alarm(60);
    work();
    // As is usual in a child: Mesa's own exit handler would wait for the parent's threads.
    _exit(0);
  }
  return child;
}

static void finish_child(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child);
  if (status) FAIL("the child ended with status %#x", status);
}

static void in_a_child(void (*work)(void)) { finish_child(start_child(work)); }

static bool is_on_a_gpu;

// NVIDIA's driver does not start again in a child.
static void sum_in_a_new_context(void) {
  context = tuff_context_create(device);
  if (context || !is_on_a_gpu) EXPECT(wide_sum(3), 3 * LANES);
  else CHECK(strstr(tuff_last_error(), "before a fork"));
}

// The CPU goes on working; a Vulkan device does not survive a fork, and must say so.
static void sum_in_the_parents_context(void) {
  float total;
  if (tuff_read(wide_sum(2), &total, sizeof total) == TUFF_OK) CHECK(total == 2 * LANES);
  else CHECK(strcmp(device, "cpu") && strstr(tuff_last_error(), "fork"));
  OK(tuff_release(context));
}

CASE(sum_fork_and_sum_in_both) {
  tuff_device_info info = {.size = sizeof info};
  OK(tuff_context_describe(context, &info));
  is_on_a_gpu = info.is_gpu;
  EXPECT(wide_sum(1), LANES);
  tuff_array queued = wide_sum(4);
  OK(tuff_eval(&queued, 1));
  in_a_child(sum_in_the_parents_context);
  in_a_child(sum_in_a_new_context);
  EXPECT(queued, 4 * LANES);
  EXPECT(wide_sum(2), 2 * LANES);
}

static void *evaluate_for_ever(void *unused) {
  for (;;) {
    tuff_scope scope = tuff_scope_begin();
    float total;
    tuff_read(wide_sum(1), &total, sizeof total);
    tuff_release(scope);
  }
  return unused;
}

static void keep_a_thread_busy(void) {
  pthread_t thread;
  EXPECT(wide_sum(1), LANES);
  CHECK(pthread_create(&thread, NULL, evaluate_for_ever, NULL) == 0);
  usleep(20000);
}

// The parent's other thread may have been in the middle of a call.
static void sum_or_be_refused(void) {
  float total;
  if (tuff_read(wide_sum(2), &total, sizeof total) == TUFF_OK) CHECK(total == 2 * LANES);
  else CHECK(strstr(tuff_last_error(), "fork"));
  context = tuff_context_create("cpu");
  EXPECT(wide_sum(3), 3 * LANES);
}

CASE(fork_while_another_thread_evaluates) {
  keep_a_thread_busy();
  for (int i = 0; i < 5; i++) in_a_child(sum_or_be_refused);
  exit(0);
}

static void queue_work(void) {
  tuff_array x = tuff_arange(context, TUFF_F32, LANES);
  for (int i = 0; i < 20; i++) {
    x = tuff_sqrt(x);
    OK(tuff_eval(&x, 1));
    if (i == 10) OK(tuff_context_flush(context));
  }
}

CASE(exit_with_live_handles_and_queued_work) {
  CHECK(tuff_scope_begin());
  queue_work();
  tuff_array x = F32(1);
  CHECK(tuff_loop_begin(&x, 1, &x));
  exit(0);
}

CASE(exit_just_after_releasing_a_busy_context) { queue_work(); }

CASE(exit_while_another_thread_evaluates) {
  keep_a_thread_busy();
  exit(0);
}

static tuff_array released_late;

static void release_late(void) {
  OK(tuff_release(released_late));
  OK(tuff_release(context));
}

// As a C++ static's destructor does, after Tuff's own handlers and the thread's storage have gone.
BARE_CASE(release_in_an_exit_handler) {
  atexit(release_late);
  context = tuff_context_create(device);
  released_late = wide_sum(1);
  OK(tuff_eval(&released_late, 1));
  exit(0);
}

typedef enum { CUT, FLIPPED, READ_ONLY, REMOVED } damage;

static damage damage_to_do;
static int files_damaged;

static int damage_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
  (void)place;
  if (damage_to_do == REMOVED) return remove(path);
  if (kind != FTW_F) return 0;
  files_damaged++;
  off_t middle = about->st_size / 2;
  if (damage_to_do == CUT) return truncate(path, middle);
  if (damage_to_do == READ_ONLY) return truncate(path, 0) || chmod(path, 0444);
  int file = open(path, O_RDWR);
  unsigned char byte;
  CHECK(pread(file, &byte, 1, middle) == 1);
  byte ^= 0x10;
  CHECK(pwrite(file, &byte, 1, middle) == 1);
  return close(file);
}

static void use_the_cache(void) {
  context = tuff_context_create(device);
  EXPECT(plus(times(F32(1, 2), 3), 1), 4, 7);
  OK(tuff_release(context));
}

BARE_CASE(eight_processes_share_a_damaged_kernel_cache) {
  char folder[] = "/tmp/tuff-cache-XXXXXX";
  CHECK(mkdtemp(folder));
  setenv("TUFF_CACHE_DIR", folder, 1);
  for (damage_to_do = CUT; damage_to_do <= REMOVED; damage_to_do++) {
    pid_t children[8];
    for (int i = 0; i < 8; i++) children[i] = start_child(use_the_cache);
    for (int i = 0; i < 8; i++) finish_child(children[i]);
    CHECK(nftw(folder, damage_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
  }
  CHECK(files_damaged >= 3 || !strcmp(device, "cpu"));
}
