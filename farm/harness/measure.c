/* Times the kernel. A pass covers every timing row once, and a sample is one or more whole passes. */
#include "harness.h"

#include <stdio.h>

#define WARM_UP_NS 2e6  /* for caches, predictors and the vector units' clock */
#define SAMPLE_NS 1e6   /* far above any clock's tick */
#define MOST_SAMPLES 9
#define ENOUGH_SAMPLES 3
#define ENOUGH_NS 10e6
#define MOST_NS 25e6 /* past this, another fresh process tells more than another sample */

static int has_enough(int samples, double elapsed) {
    return samples == MOST_SAMPLES || elapsed >= (samples >= ENOUGH_SAMPLES ? ENOUGH_NS : MOST_NS);
}

/* Nanoseconds a row, over whole passes that take at least `least_ns`. */
static double sample(const struct workload *workload, size_t batch, struct answers answers, double least_ns) {
    double rows = 0, start = now_ns(), elapsed;
    do {
        predict(workload, workload->timing_rows, batch, answers);
        rows += (double)workload->timing_rows;
    } while ((elapsed = now_ns() - start) < least_ns);
    return elapsed / rows;
}

void measure(const struct workload *workload, size_t batch, int cpu) {
    struct answers answers = allocate_answers(workload, workload->timing_rows);
    sample(workload, batch, answers, WARM_UP_NS);

    double samples[MOST_SAMPLES], start = now_ns();
    int count = 0;
    do samples[count++] = sample(workload, batch, answers, SAMPLE_NS);
    while (!has_enough(count, now_ns() - start));

    printf("{\"cpu\": %d, \"khz\": %ld, \"load\": %.2f, \"samples\": [", cpu, frequency_khz(cpu), load_average());
    for (int at = 0; at < count; at++) printf("%s%.6g", at ? ", " : "", samples[at]);
    puts("]}");
}
