/* AVX2. ranks.h says what each operation does. */
#include <immintrin.h>

#include "call.h"

#define VECTOR_BYTES 32
#define TARGET "avx2"
#define INTRINSIC(name) _mm256_##name
typedef __m256i native_t;
#include "x86.h"

INLINE bytes repeat_piece(const void *at) { return (bytes)_mm256_broadcastsi128_si256(load_piece(at)); }

INLINE bytes load_pieces(const float *at, size_t stride) {
    return (bytes)_mm256_inserti128_si256(_mm256_castsi128_si256(load_piece(at)), load_piece(at + stride), 1);
}
