/* What AVX2 and AVX-512 share. The including file sets VECTOR_BYTES, TARGET, INTRINSIC and native_t. */
#define PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define COMPILE_FOR(isa) PRAGMA(clang attribute push(__attribute__((target(isa))), apply_to = function))
#define END_OF_VARIANT PRAGMA(clang attribute pop)
#else
#define COMPILE_FOR(isa) PRAGMA(GCC target(isa))
#define END_OF_VARIANT
#endif
COMPILE_FOR(TARGET)

#include "lanes.h"

#define HAS_SHUFFLES
#define BINARY(name, a, b) (bytes) INTRINSIC(name)((native_t)(a), (native_t)(b))

INLINE bytes zip_low(bytes a, bytes b) { return BINARY(unpacklo_epi8, a, b); }
INLINE bytes zip_high(bytes a, bytes b) { return BINARY(unpackhi_epi8, a, b); }
INLINE bytes saturated_difference(bytes a, bytes b) { return BINARY(subs_epi8, a, b); }
INLINE bytes shuffle(bytes table, bytes index) { return BINARY(shuffle_epi8, table, index); }
INLINE __m128i load_piece(const void *at) { return _mm_loadu_si128((const __m128i *)at); }
