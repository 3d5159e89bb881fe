/* The clock and the core, on Linux and on macOS. */
#define _GNU_SOURCE
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double load_average(void) {
    double load = 0;
    getloadavg(&load, 1);
    return load;
}

#ifdef __APPLE__
#include <pthread/qos.h>

double now_ns(void) { return (double)clock_gettime_nsec_np(CLOCK_UPTIME_RAW); }

/* macOS cannot pin, but this class of service prefers the performance cores. */
int pin(int cpu) {
    (void)cpu;
    pthread_set_qos_class_self_np(QOS_CLASS_USER_INTERACTIVE, 0);
    return -1;
}

long frequency_khz(int cpu) {
    (void)cpu;
    return 0;
}

#else
#include <sched.h>

double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The last core by default, because the first takes most of the interrupts. */
int pin(int cpu) {
    cpu_set_t cores;
    if (cpu < 0) {
        if (sched_getaffinity(0, sizeof cores, &cores)) fail("cannot list the cores");
        for (cpu = CPU_SETSIZE - 1; !CPU_ISSET(cpu, &cores);) cpu--;
    }
    CPU_ZERO(&cores);
    CPU_SET(cpu, &cores);
    if (sched_setaffinity(0, sizeof cores, &cores)) fail("cannot pin to the host's `cpu`");
    return cpu;
}

long frequency_khz(int cpu) {
    char path[80];
    long khz = 0;
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_cur_freq", cpu);
    FILE *file = fopen(path, "r");
    if (!file) return 0;
    if (fscanf(file, "%ld", &khz) != 1) khz = 0;
    fclose(file);
    return khz;
}
#endif
