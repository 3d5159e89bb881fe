/* Calls an engine's C function once for each row, as a service would. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LOOP(name, type) void name(void (*predict)(), const type *rows, size_t n, size_t features, size_t outputs, type *scores)
#define EACH_ROW for (; n--; rows += features, scores += outputs)

LOOP(farm, float) {
    int32_t label;
    EACH_ROW predict(rows, (size_t)1, scores, &label);
}

/* TL2cgen takes a row as entries that mark what is missing, and adds to the scores. */
#define TL2CGEN(name, type)                                             \
    LOOP(name, type) {                                                  \
        union { int missing; type value; } entries[features];           \
        EACH_ROW {                                                      \
            for (size_t k = 0; k < features; k++) {                     \
                entries[k].value = rows[k];                             \
                if (rows[k] != rows[k]) entries[k].missing = -1;        \
            }                                                           \
            memset(scores, 0, outputs * sizeof *scores);                \
            predict(entries, 0, scores);                                \
        }                                                               \
    }
TL2CGEN(tl2cgen_float32, float)
TL2CGEN(tl2cgen_float64, double)

LOOP(lleaves_float32, float) { EACH_ROW predict(rows, scores, 0, 1); }
LOOP(lleaves_float64, double) { EACH_ROW predict(rows, scores, 0, 1); }
