/* AVX-512 F and BW. ranks.h says what each operation does. */
#include <immintrin.h>

#include "call.h"

#define VECTOR_BYTES 64
#define TARGET "avx512f,avx512bw"
#define INTRINSIC(name) _mm512_##name
typedef __m512i native_t;
#include "x86.h"

INLINE bytes repeat_piece(const void *at) { return (bytes)_mm512_broadcast_i32x4(load_piece(at)); }

INLINE bytes load_pieces(const float *at, size_t stride) {
    __m512i pieces = _mm512_castsi128_si512(load_piece(at));
    pieces = _mm512_inserti32x4(pieces, load_piece(at + stride), 1);
    pieces = _mm512_inserti32x4(pieces, load_piece(at + 2 * stride), 2);
    return (bytes)_mm512_inserti32x4(pieces, load_piece(at + 3 * stride), 3);
}
