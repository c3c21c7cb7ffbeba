// One context on many threads, and what belongs to each thread.

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "check.h"

enum { THREADS = 4, ROUNDS = 100 };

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

CASE(callback_releases_while_four_threads_evaluate) {
  shared_variable = F32(1, 2);
  on_every_thread(evaluate_callbacks);
}

static sem_t reading;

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

CASE(release_and_cancel_do_not_wait_for_an_evaluation) {
  tuff_array doomed = F32(1), spared = F32(2);
  tuff_status status;
  sem_init(&reading, 0, 0);
  pthread_t reader = start(read_an_endless_loop, &status);
  sem_wait(&reading);
  usleep(100000);
  OK(tuff_release(doomed));
  // A cancel that comes before the evaluation has started does nothing.
  while (pthread_tryjoin_np(reader, NULL)) {
    OK(tuff_cancel(context));
    usleep(10000);
  }
  CHECK(status == TUFF_ERROR_CANCELLED || (status == TUFF_ERROR_LIMIT && strcmp(device, "cpu")));
  EXPECT(plus(spared, 1), 3);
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
