// The harness's protocol in C, through the static library: `main NAME TASK ARGUMENTS...`. See docs/harness.md.

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <rimeid.h>

enum { MILLISECOND = 1000000, WORKING_SET = 4 << 20 };

// It stays null for the floor.
static rimeid_generator *generator;

static bool is(const char *word, const char *other) { return strcmp(word, other) == 0; }

static bool open_generator(const char *name) {
    if (is(name, "floor")) return true;
    bool leased = is(name, "rimeid, leased");
    const char *clock = is(name, "rimeid, anchored") ? "clock=anchored" : is(name, "rimeid, coarse") ? "clock=coarse" : "";
    char settings[4096];
    snprintf(settings, sizeof settings, "%s='%s' %s", leased ? "store" : "node",
             getenv(leased ? "BENCH_STORE" : "BENCH_NODE"), clock);
    return rimeid_open(settings, &generator) == 0;
}

static void check(bool is_fine) {
    if (is_fine) return;
    fprintf(stderr, "%s\n", rimeid_last_error());
    exit(1);
}

static inline void draw(uint64_t *ids, size_t count) {
    for (size_t at = 0; at < count; at++) check(!generator || rimeid_next_id(generator, &ids[at]) == 0);
}

static uint64_t nanos_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static uint64_t now(void) { return nanos_on(CLOCK_MONOTONIC); }

static void rest(uint64_t nanos) {
    nanosleep(&(struct timespec){.tv_sec = (time_t)(nanos / 1000000000), .tv_nsec = (long)(nanos % 1000000000)}, NULL);
}

// A buffer whose pages are already in memory.
static uint64_t *touched(size_t count) {
    uint64_t *buffer = malloc(count * sizeof *buffer);
    if (!buffer) abort();
    return memset(buffer, 1, count * sizeof *buffer);
}

static void print_ids(const uint64_t *ids, size_t count) {
    for (size_t at = 0; at < count; at++) printf(" %" PRIu64, ids[at]);
    putchar('\n');
}

// `paced` and `bursts` both: `count` times, it spends a gap and times `size` calls.
static void rounds(const char *between, uint64_t gap, size_t size, size_t count) {
    uint64_t *ids = touched(size * count), *times = touched(count);
    volatile char *memory = (char *)touched(WORKING_SET / sizeof(uint64_t));
    bool is_asleep = is(between, "asleep"), is_at_work = is(between, "work");
    draw(ids, 1);
    for (size_t round = 0; round < count; round++) {
        uint64_t nanos = size > 1 ? gap : (uint64_t)((double)gap * (0.9 + 0.2 * drand48())), due = now() + nanos;
        if (is_asleep) rest(nanos);
        while (!is_asleep && now() < due) {
            if (!is_at_work) continue;
            for (size_t at = 0; at < WORKING_SET; at += 64) memory[at]++;
            nanos_on(CLOCK_REALTIME);
        }
        uint64_t start = now();
        draw(&ids[round * size], size);
        times[round] = now() - start;
    }
    for (size_t round = 0; round < count; round++) {
        printf("%" PRIu64, times[round]);
        print_ids(&ids[round * size], size);
    }
}

static void flood(uint64_t nanos, size_t most) {
    uint64_t *ids = touched(most + 256), start = now(), cpu = nanos_on(CLOCK_PROCESS_CPUTIME_ID);
    size_t count = 0;
    for (; now() - start < nanos && count < most; count += 256) draw(&ids[count], 256);
    printf("%" PRIu64 " %" PRIu64, now() - start, nanos_on(CLOCK_PROCESS_CPUTIME_ID) - cpu);
    print_ids(ids, count);
}

static void report(size_t calls) {
    uint64_t ids[20];
    size_t count = 0;
    while (count < calls && rimeid_next_id(generator, &ids[count]) == 0) count++;
    printf("%d", getpid());
    print_ids(ids, count);
    if (fflush(stdout)) exit(1);
}

static void on_duty(const char *name, const char *task) {
    for (;;) {
        report(0);
        if (!open_generator(name)) {
            rest(MILLISECOND);
            continue;
        }
        if (is(task, "fork")) {
            report(1);
            if (fork() < 0) exit(1);
        }
        report(20);
        while (!is(task, "rebuild")) {
            rest(MILLISECOND);
            report(20);
        }
        rimeid_free(generator);
    }
}

static uint64_t number(const char *word) { return strtoull(word, NULL, 10); }

int main(int given, char **words) {
    if (given < 3 || !getenv("BENCH_NODE") || !getenv("BENCH_STORE")) return 2;
    const char *name = words[1], *task = words[2];
    if (is(task, "issue") || is(task, "rebuild") || is(task, "fork")) on_duty(name, task);
    check(open_generator(name));
    if (is(task, "paced") && given == 6) rounds(words[3], number(words[4]), 1, number(words[5]));
    else if (is(task, "bursts") && given == 6) rounds("asleep", number(words[3]), number(words[4]), number(words[5]));
    else if (is(task, "flood") && given == 5) flood(number(words[3]), number(words[4]));
    else return 2;
}
