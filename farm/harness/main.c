/* Usage: harness verify|time WORKLOAD BATCH CPU SECONDS */
#define _DEFAULT_SOURCE
#include "harness.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int forest_predict(const float *rows, size_t n, float *scores, int32_t *labels);

struct header {
    uint64_t timing_rows, check_rows, features, outputs, has_labels, unused[3]; /* one cache line */
};

void fail(const char *what) {
    perror(what);
    exit(1);
}

static struct workload map_workload(const char *path) {
    struct stat file;
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0 || fstat(descriptor, &file)) fail("cannot open the rows");
    const struct header *header = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (header == MAP_FAILED) fail("cannot map the rows");

    struct workload workload = {.timing_rows = header->timing_rows, .check_rows = header->check_rows,
                                .features = header->features, .outputs = header->outputs};
    workload.rows = (const float *)(header + 1);
    workload.scores = workload.rows + workload.check_rows * workload.features;
    workload.tolerances = workload.scores + workload.check_rows * workload.outputs;
    if (header->has_labels) workload.labels = (const int32_t *)(workload.tolerances + workload.check_rows);
    return workload;
}

/* Filled with NaN and -1, so that an answer which the kernel never writes is a wrong one. */
static void *allocate_poisoned(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (memory == MAP_FAILED) fail("cannot allocate the answers");
    return memset(memory, 0xff, bytes);
}

struct answers allocate_answers(const struct workload *workload, size_t count) {
    struct answers answers = {allocate_poisoned(count * workload->outputs * sizeof(float)), NULL};
    if (workload->labels) answers.labels = allocate_poisoned(count * sizeof(int32_t));
    return answers;
}

void predict(const struct workload *workload, size_t count, size_t batch, struct answers answers) {
    for (size_t row = 0; row < count; row += batch) {
        int status = forest_predict(workload->rows + row * workload->features,
                                    count - row < batch ? count - row : batch,
                                    answers.scores + row * workload->outputs,
                                    answers.labels ? answers.labels + row : NULL);
        if (status) {
            fprintf(stderr, "forest_predict returned %d\n", status);
            exit(1);
        }
    }
}

int main(int count, char **arguments) {
    if (count != 6) return 2;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a crashed kernel must not fill the host's disk */
    alarm((unsigned)atoi(arguments[5]));            /* an endless one ends even if the controller is gone */
    struct workload workload = map_workload(arguments[2]);
    size_t batch = strtoull(arguments[3], NULL, 10);
    if (strcmp(arguments[1], "verify") == 0)
        verify(&workload, batch);
    else
        measure(&workload, batch, pin(atoi(arguments[4])));
    return 0;
}
