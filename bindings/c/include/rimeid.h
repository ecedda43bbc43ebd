/* rimeid: unique, time-ordered IDs.
 *
 * Each function but rimeid_last_error returns 0 or an error's number. Any thread may call any of them, and a
 * generator carries on in a child of fork(). */

#ifndef RIMEID_H
#define RIMEID_H

/* cbindgen makes this file from bindings/c/src. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The release that this header belongs to.
#define RIMEID_VERSION "0.2.0"

// Success.
#define RIMEID_OK 0

// A pointer is NULL that may not be, or a text is not UTF-8.
#define RIMEID_ERROR_ARGUMENT 1

// A setting or a layout is wrong.
#define RIMEID_ERROR_SETTING 2

// The number is not an ID of the layout.
#define RIMEID_ERROR_VALUE 3

// The tick is used up, or a forked child is still taking its lease. Try again.
#define RIMEID_ERROR_WOULD_WAIT 4

// The clock has gone back, or is far from the store's, or is outside the layout's years.
#define RIMEID_ERROR_CLOCK 5

// The lease has run out. IDs resume once it is renewed.
#define RIMEID_ERROR_LEASE 6

// Another process has the node id, or none is free.
#define RIMEID_ERROR_NODE_UNAVAILABLE 7

// The store failed, or cannot be trusted.
#define RIMEID_ERROR_STORE 8

// The store has another fingerprint than the one expected, or has moved.
#define RIMEID_ERROR_WRONG_STORE 9

// The generator is closed.
#define RIMEID_ERROR_CLOSED 10

// The operating system refused a thread, memory, a lock or random bits.
#define RIMEID_ERROR_SYSTEM 11

// A bug in rimeid.
#define RIMEID_ERROR_INTERNAL 12

// A generator of 64-bit IDs, to share among threads and forked children.
typedef struct rimeid_generator rimeid_generator;

// An ID taken apart.
typedef struct rimeid_parts {
  // The start of its tick, in Unix milliseconds.
  uint64_t unix_ms;
  // The ticks since the layout's epoch.
  uint64_t tick;
  // The node id.
  uint64_t node;
  // The sequence number.
  uint64_t sequence;
} rimeid_parts;

// Whether a generator can go on issuing IDs in this process.
typedef struct rimeid_health_report {
  // The answer for a readiness probe.
  bool ready;
  // Whether the store has shown, at any time, that IDs may have repeated.
  bool may_have_repeated;
  // 0, or the number of what is wrong, even if IDs are still issued. rimeid_last_error has its message.
  int problem;
  // The node id, or -1 in a forked child that could not take a lease.
  int64_t node;
  // How long the lease lasts without a renewal, or -1 without a lease.
  int64_t lease_left_ms;
  // The fingerprint of the namespace in the store, for the setting `expect`, or "" without a lease.
  char fingerprint[17];
} rimeid_health_report;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Issues an ID. It waits for the next tick, a short step of the clock, a late renewal or a forked child's
// own lease, each within a limit.
int rimeid_next_id(struct rimeid_generator *ids, uint64_t *id);

// Issues an ID without waiting, or else fails. A forked child takes its lease in the background, and gets
// RIMEID_ERROR_WOULD_WAIT until it has that.
int rimeid_try_next_id(struct rimeid_generator *ids, uint64_t *id);

// Fills `batch` with `count` rising IDs, waiting as rimeid_next_id does. If it fails, it issues none.
int rimeid_fill(struct rimeid_generator *ids, uint64_t *batch, size_t count);

// Writes the 16 bytes of a new UUIDv7, in the order of its text. It needs no generator.
int rimeid_uuid7(uint8_t *uuid);

// The message of this thread's last error, or "". It lasts until the thread's next error.
const char *rimeid_last_error(void);

// Opens a generator, and waits until it has its lease. If it fails, `*ids` is NULL.
//
// `settings` is such as "store=/var/lib/rimeid window=5s". The names are those of the command's options,
// and `wait`. NULL reads the RIMEID_* variables instead.
int rimeid_open(const char *settings, struct rimeid_generator **ids);

// As rimeid_open, from the RIMEID_* variables. `settings` may add to those or replace them, or be NULL.
int rimeid_open_from_env(const char *settings, struct rimeid_generator **ids);

// Gives this process's lease back, as exit() does too. Later calls fail with RIMEID_ERROR_CLOSED.
//
// Other threads may be in a call, and it may be called twice, since the generator stays in memory. If
// the store cannot be told, the generator is closed all the same. NULL is ignored.
int rimeid_close(struct rimeid_generator *ids);

// Closes a generator and frees its few kilobytes. No thread may use it any more. NULL is ignored.
int rimeid_free(struct rimeid_generator *ids);

// Makes a process safe that was resumed from a snapshot: every lease is claimed afresh, and UUIDs get new
// random bits. Call it from the platform's restore hook, before the first ID.
int rimeid_after_restore(void);

// Has each background thread call `hook(context)` first, as to pin itself to a core. Without that, the
// thread of a lease or of the coarse clock inherits the cores of the one that opened the generator.
//
// Call it once, before rimeid_open. `context` must last as long as the process.
int rimeid_on_thread_start(void (*hook)(void *context), void *context);

// Takes apart an ID of the generator's layout.
int rimeid_decode(const struct rimeid_generator *ids, uint64_t id, struct rimeid_parts *parts);

// Takes apart an ID of a layout such as "twitter" or "time:41,node:10,sequence:12". NULL is the default one.
int rimeid_decode_as(const char *layout, uint64_t id, struct rimeid_parts *parts);

// Fills in `report`, and returns 0 whatever that says. It does no I/O, except that a forked child first
// takes its lease.
int rimeid_health(struct rimeid_generator *ids, struct rimeid_health_report *report);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* RIMEID_H */
