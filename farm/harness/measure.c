/* Times the kernel. A pass covers every timing row once, and a sample is one or more whole passes. */
#define _DEFAULT_SOURCE
#include "harness.h"

#include <stdio.h>
#include <sys/resource.h>

#define WARM_UP_NS 2e6  /* for caches, predictors and the vector units' clock */
#define SAMPLE_NS 1e6   /* far above any clock's tick */
#define MOST_SAMPLES 9
#define ENOUGH_SAMPLES 3
#define ENOUGH_NS 10e6
#define MOST_NS 16e6 /* past this, another fresh process tells more than another sample */

static int has_enough(int samples, double elapsed) {
    return samples == MOST_SAMPLES || elapsed >= (samples >= ENOUGH_SAMPLES ? ENOUGH_NS : MOST_NS);
}

static double used_ns(const struct rusage *usage) {
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1e9 +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1e3;
}

/* Nanoseconds a row, over whole passes that take at least `least_ns`. */
static double sample(const struct workload *workload, size_t batch, struct answers answers, double least_ns) {
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    double rows = 0, start = now_ns(), elapsed;
    do {
        predict(workload, workload->timing_rows, batch, answers);
        rows += (double)workload->timing_rows;
    } while ((elapsed = now_ns() - start) < least_ns);
    getrusage(RUSAGE_SELF, &after);

    /* If another process took the core meanwhile, its turn is not the kernel's time. */
    double used = used_ns(&after) - used_ns(&before);
    int was_preempted = after.ru_nivcsw != before.ru_nivcsw;
    return (was_preempted && used > 0 && used < elapsed ? used : elapsed) / rows;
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
