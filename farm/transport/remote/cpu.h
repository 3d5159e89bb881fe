/* What only a compiled program knows: the compiler's target, and what the CPU, or its emulator, offers. */

#if defined(__x86_64__)
#include <cpuid.h>
#define ARCH "x86_64"
#elif defined(__aarch64__)
#define ARCH "aarch64"
#else
#define ARCH "other"
#endif

#if defined(__linux__)
#define SYSTEM "linux"
#elif defined(__APPLE__)
#define SYSTEM "macos"
#else
#define SYSTEM "other"
#endif

static void greet(void) {
    char text[REPLY_BYTES] = "target=" ARCH "-" SYSTEM;
#if defined(__x86_64__)
    unsigned a, b, c, d, saved = 0; /* the registers that the system saves */
    if (__get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE) __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) b = 0;
    if (b & bit_AVX2 && (saved & 0x06) == 0x06) strcat(text, " avx2");
    if (b & bit_AVX512F && b & bit_AVX512BW && (saved & 0xe6) == 0xe6) strcat(text, " avx512");
#elif defined(__aarch64__)
    strcat(text, " neon");
#endif
#if defined(__APPLE__)
    int translated = 0;
    size_t size = sizeof translated;
    sysctlbyname("sysctl.proc_translated", &translated, &size, NULL, 0);
    if (translated) strcat(text, " rosetta");
#elif defined(__linux__)
    /* A mask in hexadecimal, the highest CPU first. */
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        strcat(text, " cpus=");
        for (int first = CPU_SETSIZE - 4; first >= 0; first -= 4) {
            int digit = 0;
            for (int bit = 0; bit < 4; bit++) digit |= !!CPU_ISSET(first + bit, &allowed) << bit;
            sprintf(text + strlen(text), "%x", digit);
        }
    }
#endif
    reply("ready", text);
}
