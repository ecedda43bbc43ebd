// Generators across fork, exec and exit. It runs in an empty folder.

#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "check.h"

enum { ROOM = 1 << 20 };

// Every ID that any process has drawn.
static struct {
    atomic_int count;
    uint64_t ids[ROOM];
} *ledger;

static rimeid_generator *ids;

static pid_t in_a_child(void (*work)(void)) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child) return child;
    alarm(120);
    work();
    exit(0);
}

static void join(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static int64_t node(void) {
    rimeid_health_report report;
    OK(rimeid_health(ids, &report));
    CHECK(report.ready);
    return report.node;
}

static void draw(void) {
    for (int i = 0; i < 5000; i++) OK(rimeid_next_id(ids, &ledger->ids[ledger->count++ % ROOM]));
}

static int compare(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void audit(int draws) {
    CHECK(ledger->count == draws * 5000);
    qsort(ledger->ids, (size_t)ledger->count, sizeof(uint64_t), compare);
    for (int i = 1; i < ledger->count; i++) CHECK(ledger->ids[i - 1] < ledger->ids[i]);
    ledger->count = 0;
    OK(rimeid_free(ids));
}

static void draw_with_a_child(void) {
    pid_t child = in_a_child(draw);
    draw();
    pid_t second = in_a_child(draw);
    join(child), join(second);
}

static atomic_int busy;
static atomic_bool stop;

static void *call_all_the_time(void *unused) {
    uint64_t id;
    rimeid_health_report report;
    for (busy++; !stop;) CHECK(rimeid_next_id(ids, &id) == 0 && rimeid_health(ids, &report) == 0);
    return unused;
}

static void a_busy_family_repeats_nothing(const char *settings) {
    pthread_t thread;
    pid_t children[8];
    OK(rimeid_open(settings, &ids));
    busy = stop = false;
    CHECK(pthread_create(&thread, NULL, call_all_the_time, NULL) == 0);
    while (!busy) usleep(1000);
    for (int i = 0; i < 8; i++) children[i] = in_a_child(draw_with_a_child);
    draw();
    stop = true;
    pthread_join(thread, NULL);
    for (int i = 0; i < 8; i++) join(children[i]);
    audit(1 + 8 * 3);
}

static void children_share_a_given_node_id(void) { a_busy_family_repeats_nothing(apart("node=910 clock=coarse")); }

static void children_take_leases(void) { a_busy_family_repeats_nothing("store=./family window=1h clock=anchored"); }

static int64_t parents;

static void take_the_second_node_id(void) {
    CHECK(chdir("/") == 0 && node() == 1 - parents);
    draw();
}

static void only_close(void) {
    uint64_t id;
    OK(rimeid_close(ids));
    FAILS(rimeid_next_id(ids, &id), RIMEID_ERROR_CLOSED, "closed");
}

static void exit_gives_back_the_childs_lease_and_not_the_parents(void) {
    OK(rimeid_open("store=./recycled window=1h within=0..2", &ids));
    parents = node();
    join(in_a_child(only_close));
    for (int i = 0; i < 5; i++) join(in_a_child(take_the_second_node_id));
    CHECK(node() == parents);
    draw();
    audit(6);
}

static void only_try(void) {
    uint64_t id;
    int status;
    while ((status = rimeid_try_next_id(ids, &id)) == RIMEID_ERROR_WOULD_WAIT) usleep(100);
    CHECK(status == 0 && node() != parents);
}

static void a_child_that_never_waits_gets_its_lease(void) {
    OK(rimeid_open("store=./trying window=1h", &ids));
    parents = node();
    join(in_a_child(only_try));
    OK(rimeid_free(ids));
}

// If a thread of the library's did not block the signal, the process would die of it.
static void wait_for_a_signal(void) {
    sigset_t wanted, before;
    int found;
    draw();
    sigemptyset(&wanted), sigaddset(&wanted, SIGTERM);
    CHECK(pthread_sigmask(SIG_BLOCK, &wanted, &before) == 0 && !sigismember(&before, SIGTERM));
    usleep(50000);
    CHECK(kill(getpid(), SIGTERM) == 0 && sigwait(&wanted, &found) == 0 && found == SIGTERM);
    CHECK(pthread_sigmask(SIG_SETMASK, &before, NULL) == 0);
}

static void signals_are_left_to_the_program(void) {
    OK(rimeid_open("store=./signals window=1h clock=coarse", &ids));
    wait_for_a_signal();
    join(in_a_child(wait_for_a_signal));
    audit(2);
}

int main(void) {
    ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(ledger != MAP_FAILED);
    RUN(children_share_a_given_node_id);
    RUN(children_take_leases);
    RUN(exit_gives_back_the_childs_lease_and_not_the_parents);
    RUN(a_child_that_never_waits_gets_its_lease);
    RUN(signals_are_left_to_the_program);
}
