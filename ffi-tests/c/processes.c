// fork and exit.

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { LANES = 1 << 20 };

// Wide enough for the CPU's threads to start.
static tuff_array wide_sum(double c) {
  return tuff_sum(tuff_minimum(plus(tuff_arange(context, TUFF_F32, LANES), c), F32(c)));
}

static void in_a_child(void (*work)(void)) {
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    alarm(20);
    work();
    // As is usual in a child: Mesa's own exit handler would wait for the parent's threads.
    _exit(0);
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child);
  if (status) FAIL("the child ended with status %#x", status);
}

static void sum_in_a_new_context(void) {
  context = tuff_context_create(device);
  EXPECT(wide_sum(3), 3 * LANES);
}

// The CPU goes on working; a Vulkan device does not survive a fork, and must say so.
static void sum_in_the_parents_context(void) {
  float total;
  if (tuff_read(wide_sum(2), &total, sizeof total) == TUFF_OK) CHECK(total == 2 * LANES);
  else CHECK(strcmp(device, "cpu") && strstr(tuff_last_error(), "fork"));
  OK(tuff_release(context));
}

CASE(sum_fork_and_sum_in_both) {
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
    if (i == 10) OK(tuff_flush(context));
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
