// What the tests in C and C++ share.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rimeid.h>

#define CHECK(holds)                                                                                    \
    do {                                                                                                \
        if (!(holds)) {                                                                                 \
            fprintf(stderr, "%s:%d: %s (last error: %s)\n", __FILE__, __LINE__, #holds, rimeid_last_error()); \
            _exit(1);                                                                                   \
        }                                                                                               \
    } while (0)

#define OK(call) CHECK((call) == RIMEID_OK)
#define FAILS(call, number, words) CHECK((call) == (number) && strstr(rimeid_last_error(), words))

// `settings` with an epoch of this process's own, so that no other run of the tests draws on its word.
static inline const char *apart(const char *settings) {
    static char text[200];
    snprintf(text, sizeof text, "%s epoch=%lld", settings, 1700000000000LL + getpid());
    return text;
}

// The alarm only keeps a failure from hanging.
#define RUN(test) (alarm(120), test(), printf("ok %s\n", #test), fflush(stdout))
