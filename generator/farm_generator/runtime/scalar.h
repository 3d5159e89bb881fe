/* Plain 64-bit words. */
#include "call.h"

#define VECTOR_BYTES 8
#define END_OF_VARIANT
