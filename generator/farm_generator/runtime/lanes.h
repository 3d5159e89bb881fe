/* Vectors in the notation that gcc and clang share. The including file sets VECTOR_BYTES. */
#ifndef LANES_H
#define LANES_H

#include "call.h"

typedef VECTOR(int8_t, VECTOR_BYTES) bytes;
typedef VECTOR(uint64_t, VECTOR_BYTES) words;

/* For passes over whole rows. Every x86-64 and AArch64 CPU takes four floats at once. */
enum { LANES = MAX(VECTOR_BYTES, 16) / 4 };
typedef VECTOR(float, 4 * LANES) floats;
typedef VECTOR(int32_t, 4 * LANES) ints;
typedef VECTOR(uint32_t, 4 * LANES) uints;

/* Whether a value is NaN or infinite. */
INLINE int any_not_finite(const float *values, size_t count) {
    if (count < LANES) {
        int found = 0;
        for (size_t at = 0; at < count; at++) found |= !isfinite(values[at]);
        return found;
    }
    const floats *vectors = (const floats *)values, last = *(const floats *)(values + count - LANES);
    ints found = (ints)(last - last); /* zero, unless it is NaN */
    _Pragma("GCC unroll 4") for (size_t at = 0; at < count / LANES; at++) found |= (ints)(vectors[at] - vectors[at]);
    typedef VECTOR(uint64_t, 4 * LANES) halves;
    uint64_t any = 0;
    UNROLLED for (int k = 0; k < LANES / 2; k++) any |= ((halves)found)[k];
    return any != 0;
}

/* Adds several trees' leaves to one row's sums, in order, with the running sums in registers. */
INLINE void add_leaves(sum_t *sums, const sum_t *const *leaves, int trees) {
#define ADD_WHILE_THERE_ARE(type)                                                       \
    UNROLLED for (; k + sizeof(type) / sizeof(sum_t) <= WIDTH; k += sizeof(type) / sizeof(sum_t)) { \
        type sum = *(type *)(sums + k);                                                 \
        UNROLLED for (int tree = 0; tree < trees; tree++) sum += *(const type *)(leaves[tree] + k); \
        *(type *)(sums + k) = sum;                                                      \
    }
    typedef VECTOR(sum_t, 4 * LANES) whole;
    typedef VECTOR(sum_t, 2 * LANES) half;
    size_t k = 0;
    ADD_WHILE_THERE_ARE(whole)
    ADD_WHILE_THERE_ARE(half)
    ADD_WHILE_THERE_ARE(sum_pair)
    ADD_WHILE_THERE_ARE(sum_t)
}

/* Unsigned keys that order as the floats do. -infinity is 0, and every NaN is above INFINITY_KEY. */
#define INFINITY_KEY 0xff000001u
#define KEY_OF(bits) (((bits) ^ (-((bits) >> 31) | 0x80000000u)) - 0x007fffffu)

INLINE uint32_t key_of(const float *value) {
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    return KEY_OF(bits);
}

#endif
