/* NEON. ranks.h says what each operation does. */
#include <arm_neon.h>

#define VECTOR_BYTES 16
#define END_OF_VARIANT
#define HAS_SHUFFLES
#include "lanes.h"

INLINE bytes zip_low(bytes a, bytes b) { return (bytes)vzip1q_s8((int8x16_t)a, (int8x16_t)b); }
INLINE bytes zip_high(bytes a, bytes b) { return (bytes)vzip2q_s8((int8x16_t)a, (int8x16_t)b); }
INLINE bytes saturated_difference(bytes a, bytes b) { return (bytes)vqsubq_s8((int8x16_t)a, (int8x16_t)b); }
INLINE bytes repeat_piece(const void *at) { return *(const bytes *)at; }
INLINE bytes load_pieces(const float *at, size_t stride) { return *(const bytes *)at; }

INLINE bytes shuffle(bytes table, bytes index) {
    return (bytes)vqtbl1q_s8((int8x16_t)table, (uint8x16_t)index & vdupq_n_u8(0x8f));
}
