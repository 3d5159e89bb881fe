/* From raw rows to scores and labels, a block at a time, so that scratch memory does not grow with the rows.

   The including file names this VARIANT, and has included an engine, which defines:
     BLOCK_ROWS        the most rows that it takes at once
     WANTS_NAN_CHECK   whether it must be told if a block holds a NaN
     engine_scratch(n) the bytes that it needs for n rows
     add_trees(rows, n, has_nan, sums, scratch) */
#include "columns.h"
#include "finish.h"

enum { STACK_BYTES = 16384, CACHE_LINE = 64 };

struct scratch {
    sum_t *sums;
    float *columns;
    void *engine;
};

INLINE int predict_block(const void *rows, size_t n, void *scores, int32_t *labels, int flags, struct scratch s) {
    const float *columns = rows;
    if (needs_columns(flags)) {
        fill_columns(rows, n, flags & DOUBLE_ROWS, s.columns);
        columns = s.columns;
    }
    int refuses = flags & REFUSE_AS_TRAINER && !(ACCEPTS_NAN && ACCEPTS_INFINITY);
    int has_nan = (WANTS_NAN_CHECK || refuses) && any_not_finite(columns, n * COLUMNS);
    if (has_nan && refuses) {
        int refusal = trainers_refusal(columns, n * COLUMNS);
        if (refusal) return refusal;
    }
    for (size_t row = 0; row < n; row++) start_sums(s.sums + row * SUM_STRIDE);
    add_trees(columns, n, has_nan, s.sums, s.engine);
    if (flags & DOUBLE_ROWS) redo_unroundable(rows, n, columns, s.sums);
    finish(s.sums, n, scores, flags & DOUBLE_SCORES, labels);
    return SUCCESS;
}

HIDDEN int VARIANT(const void *rows, size_t n, void *scores, int32_t *labels, int flags) {
    size_t block = MIN(n, BLOCK_ROWS);
    size_t sum_bytes = ROUND_UP(block * SUM_STRIDE * sizeof(sum_t), CACHE_LINE);
    size_t column_bytes = needs_columns(flags) ? ROUND_UP(block * COLUMNS * sizeof(float), CACHE_LINE) : 0;
    size_t bytes = sum_bytes + column_bytes + engine_scratch(block);

    char stack[STACK_BYTES] __attribute__((aligned(CACHE_LINE))), *heap = NULL, *memory = stack;
    if (bytes > sizeof stack) {
        if (!(heap = malloc(bytes + CACHE_LINE))) return OUT_OF_MEMORY;
        memory = heap + -(uintptr_t)heap % CACHE_LINE;
    }
    struct scratch scratch = {(sum_t *)memory, (float *)(memory + sum_bytes), memory + sum_bytes + column_bytes};

    size_t row_bytes = FOREST_FEATURES * (flags & DOUBLE_ROWS ? sizeof(double) : sizeof(float));
    size_t score_bytes = FOREST_OUTPUTS * (flags & DOUBLE_SCORES ? sizeof(double) : sizeof(float));
    int status = SUCCESS;
    for (size_t done = 0; done < n && status == SUCCESS; done += block)
        status = predict_block((const char *)rows + done * row_bytes, MIN(block, n - done),
                               scores ? (char *)scores + done * score_bytes : NULL,
                               labels ? labels + done : NULL, flags, scratch);
    if (heap) free(heap);
    return status;
}
