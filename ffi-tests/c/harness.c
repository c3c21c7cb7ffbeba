// Runs each case in a process of its own. This one never calls Tuff, so each starts clean.

#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { MOST_CASES = 2048, SECONDS = 300, HEAVY_SECONDS = 900 };

typedef struct {
  char name[160];
  case_kind kind;
  bool literal;
  void (*run)(void);
} test_case;

typedef enum { PASSED, FAILED, SKIPPED } outcome;

static test_case cases[MOST_CASES];
static int case_count;

void register_case(const char *file, const char *name, case_kind kind, void (*run)(void)) {
  const char *topic = basename(file);
  for (int literal = kind == CASE_OPERANDS; literal >= 0; literal--) {
    CHECK(case_count < MOST_CASES);
    test_case *added = &cases[case_count++];
    *added = (test_case){.kind = kind, .literal = literal, .run = run};
    snprintf(added->name, sizeof added->name, "%.*s/%s%s", (int)strcspn(topic, "."), topic, name,
             literal ? " (literal)" : "");
  }
}

static void run_in_child(const test_case *test, int output) {
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  // What the validation layer prints must outlast a failed check.
  setvbuf(stdout, NULL, _IONBF, 0);
  alarm(test->kind == CASE_HEAVY ? HEAVY_SECONDS : SECONDS);
  operands_are_literal = test->literal;
  if (test->kind != CASE_BARE) CHECK((context = tuff_context_create(device)));
  test->run();
  // Destroys the device, for the validation layer to look for leaks.
  tuff_release(context);
  exit(0);
}

static outcome run(const test_case *test, bool verbose) {
  FILE *output = tmpfile();
  CHECK(output);
  double start = now();
  fflush(stdout);
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) run_in_child(test, fileno(output));
  int status;
  CHECK(waitpid(child, &status, 0) == child);

  char printed[4096];
  rewind(output);
  size_t length = fread(printed, 1, sizeof printed, output);
  fclose(output);
  bool skipped = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED;
  outcome result = skipped ? SKIPPED : status || length ? FAILED : PASSED;
  if (verbose || result != PASSED) {
    const char *words[] = {[PASSED] = "ok", [FAILED] = "FAILED", [SKIPPED] = "skipped"};
    printf("%s %s (%.2f s)\n", words[result], test->name, now() - start);
  }
  fwrite(printed, 1, length, stdout);
  if (WIFSIGNALED(status)) printf("%s\n", strsignal(WTERMSIG(status)));
  return result;
}

static bool is_chosen(const test_case *test, char **words) {
  bool has_choice = false, is_named = false;
  for (char **word = words; *word; word++) {
    if (**word == '-' && strstr(test->name, *word + 1)) return false;
    has_choice |= **word != '-';
    is_named |= strstr(test->name, *word) != NULL;
  }
  return is_named || !has_choice;
}

int main(int argc, char **argv) {
  bool heavy = false, verbose = false;
  int next = 1;
  for (; next < argc; next++) {
    if (!strcmp(argv[next], "--heavy")) heavy = true;
    else if (!strcmp(argv[next], "--verbose")) verbose = true;
    else break;
  }
  if (next == argc || argv[next][0] == '-') {
    fputs("usage: harness [--heavy] [--verbose] DEVICE [WORD...]\n"
          "Runs on DEVICE (cpu, vulkan, vulkan:1, auto) the cases whose names contain a WORD,\n"
          "and no -WORD.\n",
          stderr);
    return 2;
  }
  device = argv[next];

  int counts[3] = {0};
  for (const test_case *test = cases; test < cases + case_count; test++) {
    if (!is_chosen(test, argv + next + 1) || (test->kind == CASE_HEAVY && !heavy)) continue;
    counts[run(test, verbose)]++;
  }
  printf("harness: %d passed, %d failed, %d skipped\n", counts[PASSED], counts[FAILED],
         counts[SKIPPED]);
  return counts[FAILED] || !(counts[PASSED] + counts[SKIPPED]);
}
