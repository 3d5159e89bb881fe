/* The program that checks and times one kernel on a host. It prints one line of JSON. */
#ifndef FARM_HARNESS_H
#define FARM_HARNESS_H

#include <stddef.h>
#include <stdint.h>

/* A workload, mapped from the file that farm/bench/trial.py writes. The timing rows come first. */
struct workload {
    size_t timing_rows, check_rows, features, outputs;
    const float *rows, *scores, *tolerances;
    const int32_t *labels; /* NULL for regression */
};

struct answers {
    float *scores;
    int32_t *labels;
};

/* Runs the kernel over the first `count` rows, `batch` rows a call. */
void predict(const struct workload *workload, size_t count, size_t batch, struct answers answers);
struct answers allocate_answers(const struct workload *workload, size_t count);
void fail(const char *what);

void verify(const struct workload *workload, size_t batch);
void measure(const struct workload *workload, size_t batch, int cpu);

/* What differs between systems. */
double now_ns(void);
int pin(int cpu); /* a negative cpu means the last allowed; returns the core, or -1 where there is no pinning */
long frequency_khz(int cpu); /* 0 where the system does not say */
double load_average(void);

#endif
