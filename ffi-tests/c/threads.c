// One context on many threads, and what belongs to each thread.

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "check.h"

enum { THREADS = 8, ROUNDS = 100 };

static tuff_array shared_variable;

static pthread_t start(void *(*work)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, work, argument) == 0);
  return thread;
}

static void finish(pthread_t thread) { CHECK(pthread_join(thread, NULL) == 0); }

static void on_every_thread(void *(*work)(void *)) {
  pthread_t threads[THREADS];
  for (intptr_t i = 0; i < THREADS; i++) threads[i] = start(work, (void *)i);
  for (int i = 0; i < THREADS; i++) finish(threads[i]);
}

// `x` is [1, 2].
static void differentiate(tuff_array x, intptr_t thread) {
  for (int round = 0; round < ROUNDS; round++) {
    tuff_scope scope = tuff_scope_begin();
    double c = (double)thread * ROUNDS + round;
    EXPECT(reverse(times(tuff_mul(x, x), c), x), 2 * c, 4 * c);
    OK(tuff_scope_end(scope, NULL, 0));
  }
}

static void *in_the_shared_context(void *thread) {
  differentiate(shared_variable, (intptr_t)thread);
  return NULL;
}

CASE(threads_share_a_context) {
  shared_variable = tuff_variable(F32(1, 2));
  on_every_thread(in_the_shared_context);
  CHECK(stats().live_handles == 2);
}

static void *in_a_context_of_its_own(void *thread) {
  tuff_context own = tuff_context_create(device);
  differentiate(tuff_variable(tuff_from_host(own, TUFF_F32, LIST(float, 1, 2))), (intptr_t)thread);
  OK(tuff_release(own));
  return NULL;
}

BARE_CASE(threads_race_to_make_the_first_context) { on_every_thread(in_a_context_of_its_own); }

static void *work_unaware(void *result) {
  CHECK(tuff_last_status() == TUFF_OK);
  tuff_array y = plus(shared_variable, 1);
  CHECK(!describe(y).is_in_body);
  EXPECT(y, 2, 3);
  CHECK(tuff_sin(12345) == 0);
  *(tuff_array *)result = y;
  return NULL;
}

CASE(error_scope_and_body_belong_to_their_thread) {
  shared_variable = F32(1, 2);
  tuff_scope scope = tuff_scope_begin();
  tuff_array inside, made_elsewhere;
  tuff_body body = tuff_loop_begin(&shared_variable, 1, &inside);
  CHECK(tuff_add(inside, I32(1)) == 0);
  finish(start(work_unaware, &made_elsewhere));
  CHECK(tuff_last_status() == TUFF_ERROR_TYPE);
  OK(tuff_loop_end(body, tuff_lt(inside, F32(5)), ARRAYS(times(inside, 2)), &inside));
  EXPECT(inside, 8, 8);
  OK(tuff_scope_end(scope, NULL, 0));
  EXPECT(made_elsewhere, 2, 3);
}

static tuff_status release_and_copy(void *payload, const tuff_host_array *inputs,
                                    uint64_t input_count, const tuff_host_array *outputs,
                                    uint64_t output_count) {
  (void)input_count, (void)output_count;
  OK(tuff_release(*(tuff_array *)payload));
  memcpy(outputs->data, inputs->data, inputs->count * sizeof(float));
  return TUFF_OK;
}

static void *evaluate_callbacks(void *thread) {
  for (int round = 0; round < ROUNDS; round++) {
    tuff_scope scope = tuff_scope_begin();
    double c = (double)(intptr_t)thread + round;
    tuff_array doomed = F32(1, 2), x = plus(shared_variable, c), y;
    tuff_host_function function = {sizeof function, release_and_copy, &doomed, NULL};
    OK(tuff_host_call(&function, &x, 1, &x, 1, &y));
    EXPECT(times(y, 2), 2 + 2 * c, 4 + 2 * c);
    CHECK(!is_alive(doomed));
    OK(tuff_scope_end(scope, NULL, 0));
  }
  return NULL;
}

CASE(callback_releases_while_other_threads_evaluate) {
  shared_variable = F32(1, 2);
  on_every_thread(evaluate_callbacks);
}

// Handles on their way to the finalizer's thread.
static int garbage[2];
static pthread_key_t at_thread_exit;
static int destroyed;

static void *finalize(void *unused) {
  for (uint64_t handle; read(garbage[0], &handle, sizeof handle) == sizeof handle;) {
    OK(tuff_release(handle));
  }
  return unused;
}

static void collect(uint64_t handle) {
  CHECK(write(garbage[1], &handle, sizeof handle) == sizeof handle);
}

static void release_boxed(void *box) {
  OK(tuff_release(*(uint64_t *)box));
  free(box);
  __atomic_add_fetch(&destroyed, 1, __ATOMIC_RELAXED);
}

static void *boxed(uint64_t handle) {
  return memcpy(malloc(sizeof handle), &handle, sizeof handle);
}

// The slope is the array in the payload.
static tuff_status scale_seed(void *box, const tuff_array *inputs, uint64_t input_count,
                              const tuff_array *outputs, uint64_t output_count,
                              const tuff_array *seeds, tuff_array *results) {
  (void)inputs, (void)input_count, (void)outputs, (void)output_count;
  collect(tuff_sin(seeds[0]));
  results[0] = tuff_mul(seeds[0], *(tuff_array *)box);
  return TUFF_OK;
}

// This thread releases nothing itself: a finalizer, a destructor or its own end does.
static void leave_garbage(tuff_context in, intptr_t thread) {
  tuff_array data = tuff_from_host(in, TUFF_F32, LIST(float, 1, 2)), x = tuff_variable(data);
  collect(data);
  CHECK(pthread_setspecific(at_thread_exit, boxed(x)) == 0);
  for (int round = 0; round < ROUNDS; round++) {
    double c = (double)thread * ROUNDS + round;
    tuff_rule rule = {sizeof rule, NULL, scale_seed, boxed(tuff_scalar_like(x, c)), release_boxed};
    tuff_array y, slope;
    OK(tuff_attach_rule(&rule, &x, 1, &x, 1, &y));
    OK(tuff_vjp(&y, 1, &x, 1, &x, &slope));
    collect(y);
    EXPECT(slope, c, 2 * c);
    collect(slope);
  }
}

static tuff_context contexts[THREADS];

static void *leave_garbage_in_its_context(void *thread) {
  leave_garbage(contexts[(intptr_t)thread], (intptr_t)thread);
  return NULL;
}

static void collect_after_every_thread(void) {
  CHECK(pipe(garbage) == 0 && pthread_key_create(&at_thread_exit, release_boxed) == 0);
  pthread_t finalizer = start(finalize, NULL);
  on_every_thread(leave_garbage_in_its_context);
  close(garbage[1]);
  finish(finalizer);
  for (int i = 0; i < THREADS; i++) {
    context = contexts[i];
    // The first count runs the last destructors.
    stats();
    CHECK(stats().live_handles == 0 && stats().live_nodes == 0 && stats().device_bytes == 0);
  }
  CHECK(destroyed == THREADS * (ROUNDS + 1));
}

CASE(finalizers_and_destructors_release_in_one_context) {
  for (int i = 0; i < THREADS; i++) contexts[i] = context;
  collect_after_every_thread();
}

BARE_CASE(finalizers_and_destructors_release_in_a_context_each) {
  for (int i = 0; i < THREADS; i++) contexts[i] = tuff_context_create(device);
  collect_after_every_thread();
  for (int i = 0; i < THREADS; i++) OK(tuff_release(contexts[i]));
}

static sem_t reading;

// As Python does to a daemon thread at exit.
static tuff_status end_the_thread(void *payload, const tuff_host_array *inputs,
                                  uint64_t input_count, const tuff_host_array *outputs,
                                  uint64_t output_count) {
  (void)inputs, (void)input_count, (void)outputs, (void)output_count;
  sem_post(&reading);
  pthread_exit(payload);
}

static void *evaluate(void *array) {
  tuff_eval(array, 1);
  FAIL("the call returned");
}

CASE(thread_that_ends_in_a_callback_harms_no_other) {
  tuff_host_function function = {sizeof function, end_the_thread, NULL, NULL};
  tuff_array x = F32(1, 2), y;
  OK(tuff_host_call(&function, &x, 1, &x, 1, &y));
  sem_init(&reading, 0, 0);
  start(evaluate, &y);
  sem_wait(&reading);
  usleep(200000);
  EXPECT(plus(x, 1), 2, 3);
  exit(0);
}

// Ends only by being cancelled, or by a driver that cuts loops short.
static void *read_an_endless_loop(void *status) {
  tuff_array x = F32(1, 2);
  tuff_body body = tuff_loop_begin(&x, 1, &x);
  OK(tuff_loop_end(body, tuff_gt(x, tuff_scalar_like(x, -1)), ARRAYS(tuff_sin(x)), &x));
  sem_post(&reading);
  float room[2];
  *(tuff_status *)status = tuff_read(x, room, sizeof room);
  return NULL;
}

// Starts `work` on a thread, releases `doomed` meanwhile, and cancels until the thread ends.
static tuff_status cancelled(void *(*work)(void *), tuff_array doomed) {
  tuff_status status;
  sem_init(&reading, 0, 0);
  pthread_t reader = start(work, &status);
  sem_wait(&reading);
  usleep(100000);
  OK(tuff_release(doomed));
  // A cancel that comes before the evaluation has started does nothing.
  while (pthread_tryjoin_np(reader, NULL)) {
    OK(tuff_context_cancel(context));
    usleep(10000);
  }
  return status;
}

CASE(release_and_cancel_do_not_wait_for_an_evaluation) {
  tuff_array spared = F32(2);
  tuff_status status = cancelled(read_an_endless_loop, F32(1));
  CHECK(status == TUFF_ERROR_CANCELLED || (status == TUFF_ERROR_LIMIT && strcmp(device, "cpu")));
  EXPECT(plus(spared, 1), 3);
}

// It has no loop, and would take many minutes.
static void *read_a_vast_sum(void *status) {
  tuff_array x = tuff_arange(context, TUFF_F64, UINT32_MAX);
  for (int i = 0; i < 100; i++) x = tuff_sin(x);
  sem_post(&reading);
  double total;
  *(tuff_status *)status = tuff_read(tuff_sum(x), &total, sizeof total);
  return NULL;
}

BARE_CASE(cancel_stops_a_wide_kernel_on_the_cpu) {
  context = tuff_context_create("cpu");
  CHECK(cancelled(read_a_vast_sum, F32(1)) == TUFF_ERROR_CANCELLED);
  EXPECT(tuff_sum(F32(1, 2)), 3);
}

static void *work_until_the_context_goes(void *unused) {
  float room[2];
  for (int round = 0; !tuff_read(plus(shared_variable, round), room, sizeof room); round++) {
    CHECK(room[1] == 2 + round);
    if (round == 10) sem_post(&reading);
  }
  tuff_status status = tuff_last_status();
  CHECK(status == TUFF_ERROR_INVALID_HANDLE || status == TUFF_ERROR_CANCELLED);
  return unused;
}

CASE(context_is_released_under_another_thread) {
  shared_variable = F32(1, 2);
  sem_init(&reading, 0, 0);
  pthread_t worker = start(work_until_the_context_goes, NULL);
  sem_wait(&reading);
  OK(tuff_release(context));
  finish(worker);
}
