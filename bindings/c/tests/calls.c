// Every function, in one process. It runs in an empty folder.

#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#include "check.h"

static rimeid_generator *open_with(const char *settings) {
    rimeid_generator *ids;
    OK(rimeid_open(settings, &ids));
    return ids;
}

static rimeid_health_report health_of(rimeid_generator *ids) {
    rimeid_health_report report;
    OK(rimeid_health(ids, &report));
    return report;
}

static int compare(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static atomic_int pinned;

static void pin(void *cores) {
    cpu_set_t now;
    CHECK(sched_setaffinity(0, sizeof now, cores) == 0 && sched_getaffinity(0, sizeof now, &now) == 0);
    pinned += CPU_COUNT(&now) == 1;
}

static void background_threads_can_be_pinned(void) {
    static cpu_set_t cores;
    CPU_SET((size_t)sched_getcpu(), &cores);
    OK(rimeid_on_thread_start(pin, &cores));
    FAILS(rimeid_on_thread_start(pin, &cores), RIMEID_ERROR_SETTING, "rimeid_on_thread_start: it is set already");
    rimeid_generator *ids = open_with("store=./pinned clock=coarse");
    while (pinned < 2) usleep(1000);
    OK(rimeid_free(ids));
}

static void ids_rise_on_every_clock_and_wait(void) {
    const char *ways[] = {
        "node=901", "node=901 clock=anchored", "node=901 clock=system", "node=901 clock=coarse wait=spin",
        "node=901 spread",
    };
    uint64_t last = 0, id;
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
        rimeid_generator *ids = open_with(apart(ways[way]));
        for (int i = 0; i < 20000; i++, last = id) CHECK(rimeid_next_id(ids, &id) == 0 && id > last);
        rimeid_parts parts;
        OK(rimeid_decode(ids, id, &parts));
        CHECK(parts.node == 901 && llabs((long long)parts.unix_ms / 1000 - time(NULL)) < 60);
        OK(rimeid_free(ids));
    }
}

static void a_batch_spans_ticks(void) {
    static uint64_t batch[10000];
    rimeid_generator *ids = open_with(apart("node=902"));
    OK(rimeid_fill(ids, batch, 10000));
    for (int i = 1; i < 10000; i++) CHECK(batch[i - 1] < batch[i]);
    OK(rimeid_fill(ids, NULL, 0));
    FAILS(rimeid_fill(ids, batch, (size_t)-1), RIMEID_ERROR_ARGUMENT, "count");
    OK(rimeid_close(ids));
    FAILS(rimeid_fill(ids, batch, 10000), RIMEID_ERROR_CLOSED, "closed");
    CHECK(batch[0] == 0);
}

static void a_full_tick_is_not_waited_for_by_try(void) {
    rimeid_generator *ids = open_with("store=./slow layout=time:30,node:4,sequence:1 tick=1h");
    uint64_t id;
    int status, issued = 0;
    while ((status = rimeid_try_next_id(ids, &id)) == 0) issued++;
    FAILS(status, RIMEID_ERROR_WOULD_WAIT, "used up");
    CHECK(issued >= 2 && issued <= 4);
    OK(rimeid_free(ids));
}

static void published_ids_are_decoded(void) {
    rimeid_parts parts;
    OK(rimeid_decode_as("discord", 175928847299117063, &parts));
    CHECK(parts.unix_ms == 1462015105796 && parts.node == 32 && parts.sequence == 7);
    FAILS(rimeid_decode_as(NULL, UINT64_MAX, &parts), RIMEID_ERROR_VALUE, "63 bits");
    FAILS(rimeid_decode_as("twiter", 1, &parts), RIMEID_ERROR_SETTING, "layout");
}

static void uuids_rise(void) {
    uint8_t first[16], second[16];
    OK(rimeid_uuid7(first));
    OK(rimeid_uuid7(second));
    CHECK(memcmp(first, second, 16) < 0 && first[6] >> 4 == 7 && first[8] >> 6 == 2);
}

static void settings_are_read_as_people_write_them(void) {
    const char *same[] = {
        "store='./a folder' within=64..96",
        "--store=\"./a folder\" --within=64..96 --max_skew=1s",
        "\xef\xbb\xbf# Orders\r\nwithin=64..96\r\nstore=./a\\ folder\r\n",
    };
    for (int i = 0; i < 3; i++) CHECK(health_of(open_with(same[i])).node / 32 == 2);
    FAILS(rimeid_open("store='./a folder' layout=twitter namespace=tn10s12-1000000ns-1751760000000", &(rimeid_generator *){0}),
          RIMEID_ERROR_STORE, "is for the layout");
}

static void bad_settings_are_named(void) {
    const char *bad[][2] = {
        {"", "never guessed"},
        {"node=1024", "does not fit"},
        {"node=1 node=2", "given twice"},
        {"nod=1", "rollback, wait"},
        {"node = 1", "name=value"},
        {"store=./a, window=5s", "name=value"},
        {"store= window=5s", "empty"},
        {"store='./a", "quote"},
        {"store=./a window=5", "window"},
        {"node=1 window=5s", "no store"},
        {"node=1 clock=sundial", "coarse"},
        {"node=1 rollback=later", "carry-on"},
        {"store=postgress://app:hunter2@127.0.0.1:1/orders", "postgres://"},
        {"store=./a hunter2=x", "unknown"},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        rimeid_generator *ids = (rimeid_generator *)bad;
        FAILS(rimeid_open(bad[i][0], &ids), RIMEID_ERROR_SETTING, bad[i][1]);
        CHECK(ids == NULL && !strstr(rimeid_last_error(), "hunter2"));
    }
}

static void null_is_an_error(void) {
    rimeid_generator *ids = open_with(apart("node=903"));
    uint64_t id;
    FAILS(rimeid_open("node=903", NULL), RIMEID_ERROR_ARGUMENT, "`ids` is NULL");
    FAILS(rimeid_next_id(NULL, &id), RIMEID_ERROR_ARGUMENT, "`ids` is NULL");
    FAILS(rimeid_try_next_id(ids, NULL), RIMEID_ERROR_ARGUMENT, "`id` is NULL");
    FAILS(rimeid_fill(ids, NULL, 1), RIMEID_ERROR_ARGUMENT, "`batch` is NULL");
    FAILS(rimeid_decode(ids, 1, NULL), RIMEID_ERROR_ARGUMENT, "`parts` is NULL");
    FAILS(rimeid_health(ids, NULL), RIMEID_ERROR_ARGUMENT, "`report` is NULL");
    FAILS(rimeid_uuid7(NULL), RIMEID_ERROR_ARGUMENT, "`uuid` is NULL");
    FAILS(rimeid_on_thread_start(NULL, NULL), RIMEID_ERROR_ARGUMENT, "`hook` is NULL");
    OK(rimeid_free(ids));
    FAILS(rimeid_open("store=\xff", &ids), RIMEID_ERROR_ARGUMENT, "UTF-8");
    OK(rimeid_close(NULL));
    OK(rimeid_free(NULL));
}

static void the_environment_is_read(void) {
    rimeid_generator *ids;
    setenv("RIMEID_STORE", "./environment", 1);
    setenv("RIMEID_WITHIN", "10..20", 1);
    rimeid_health_report report = health_of(open_with(NULL));
    CHECK(report.ready && !report.problem && report.node / 10 == 1 && report.lease_left_ms > 0);
    setenv("RIMEID_EXPECT", report.fingerprint, 1);
    OK(rimeid_open_from_env("within=30..40", &ids));
    CHECK(health_of(ids).node / 10 == 3);
    FAILS(rimeid_open_from_env("store=./another", &ids), RIMEID_ERROR_WRONG_STORE, report.fingerprint);
    report = health_of(open_with(apart("node=904")));
    CHECK(report.ready && report.lease_left_ms == -1 && report.fingerprint[0] == 0);
}

static void a_restored_process_takes_another_node_id(void) {
    rimeid_generator *ids = open_with("store=./restored");
    int64_t before = health_of(ids).node;
    uint64_t id;
    rimeid_parts parts;
    OK(rimeid_after_restore());
    // On a busy machine the new lease may take longer than one call waits.
    while (rimeid_next_id(ids, &id) == RIMEID_ERROR_LEASE) {}
    OK(rimeid_decode(ids, id, &parts));
    CHECK((int64_t)parts.node != before);
    OK(rimeid_free(ids));
}

enum { THREADS = 4, EACH = 50000 };
static rimeid_generator *shared;
static uint64_t drawn[THREADS * EACH];
static atomic_int count;

static void *draw_until_closed(void *unused) {
    uint64_t id;
    int status;
    CHECK(*rimeid_last_error() == 0);
    while ((status = rimeid_next_id(shared, &id)) == 0) {
        int at = count++;
        if (at < THREADS * EACH) drawn[at] = id;
        else OK(rimeid_close(shared));
    }
    FAILS(status, RIMEID_ERROR_CLOSED, "closed");
    return unused;
}

static void threads_share_a_generator_and_race_to_close_it(void) {
    pthread_t threads[THREADS];
    shared = open_with("store=./threads window=1h");
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, draw_until_closed, NULL) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    qsort(drawn, THREADS * EACH, sizeof *drawn, compare);
    for (int i = 1; i < THREADS * EACH; i++) CHECK(drawn[i - 1] < drawn[i]);
    rimeid_health_report report = health_of(shared);
    CHECK(!report.ready && report.problem == RIMEID_ERROR_CLOSED);
}

int main(void) {
    RUN(background_threads_can_be_pinned);
    RUN(ids_rise_on_every_clock_and_wait);
    RUN(a_batch_spans_ticks);
    RUN(a_full_tick_is_not_waited_for_by_try);
    RUN(published_ids_are_decoded);
    RUN(uuids_rise);
    RUN(a_restored_process_takes_another_node_id);
    RUN(settings_are_read_as_people_write_them);
    RUN(bad_settings_are_named);
    RUN(null_is_an_error);
    RUN(the_environment_is_read);
    RUN(threads_share_a_generator_and_race_to_close_it);
}
