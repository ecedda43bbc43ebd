// Prints IDs from the generator in the environment until one fails, for one_node.rs.

#include <inttypes.h>
#include <stdio.h>

#include <rimeid.h>

int main(void) {
    rimeid_generator *ids;
    uint64_t id;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (rimeid_open(NULL, &ids) == RIMEID_OK)
        while (rimeid_next_id(ids, &id) == RIMEID_OK) printf("%" PRIu64 "\n", id);
    fprintf(stderr, "%s\n", rimeid_last_error());
    return 1;
}
