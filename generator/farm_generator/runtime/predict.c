/* The library's entry points. They pass each call to the best variant that this CPU can run. */
#include "call.h"
#include "variants.h"

HIDDEN call_t forest_scalar, forest_avx2, forest_avx512, forest_neon;

#if defined HAS_AVX2
#include <cpuid.h>

static call_t *best_variant(void) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6, AVX512 = bit_AVX512F | bit_AVX512BW };
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_AVX)) return forest_scalar;
    /* The CPU having the registers is not enough: the system must save them too. */
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2)) return forest_scalar;
#ifdef HAS_AVX512
    if ((b & AVX512) == AVX512 && (saved & SAVES_ZMM) == SAVES_ZMM) return forest_avx512;
#endif
    return (saved & SAVES_YMM) == SAVES_YMM ? forest_avx2 : forest_scalar;
}
#elif defined HAS_NEON
static call_t *best_variant(void) { return forest_neon; }
#else
static call_t *best_variant(void) { return forest_scalar; }
#endif

int forest_call(const void *rows, size_t n, void *scores, int32_t *labels, int flags) {
    static call_t *chosen; /* threads may race to store the same value */
    call_t *variant = __atomic_load_n(&chosen, __ATOMIC_RELAXED);
    if (!variant) __atomic_store_n(&chosen, variant = best_variant(), __ATOMIC_RELAXED);
    return variant(rows, n, scores, labels, flags);
}

int forest_predict(const float *rows, size_t n, float *scores, int32_t *labels) {
    return forest_call(rows, n, scores, labels, 0);
}

int forest_predict_double(const double *rows, size_t n, double *scores, int32_t *labels) {
    return forest_call(rows, n, scores, labels, DOUBLE_ROWS | DOUBLE_SCORES);
}
