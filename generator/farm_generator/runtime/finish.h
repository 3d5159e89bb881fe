/* From sums to scores and labels, by the trainer's own operations, so that ties fall as they do there. */
#include "lanes.h"

#define EXP_OF(x) (sizeof(sum_t) == sizeof(float) ? expf(x) : exp(x))

INLINE sum_t largest(const sum_t *values, int count) {
    sum_t even = values[0], odd = values[count - 1]; /* two chains, for half the latency */
    UNROLLED for (int k = 1; k + 1 < count; k += 2) {
        even = MAX(even, values[k]);
        odd = MAX(odd, values[k + 1]);
    }
    return MAX(even, odd);
}

INLINE int32_t first_largest(const sum_t *values, int count) {
    if (count == 2) return values[1] > values[0];
    sum_t top = largest(values, count);
    int32_t first = count - 1;
    UNROLLED for (int k = count - 2; k >= 0; k--) first = values[k] >= top ? k : first;
    return first;
}

INLINE void apply_link(sum_t *values) {
    if (LINK == SOFTMAX) {
        sum_t top = largest(values, SUMS);
        double total = 0;
        for (int k = 0; k < SUMS; k++) total += values[k] = EXP_OF(values[k] - top);
        for (int k = 0; k < SUMS; k++) values[k] /= (sum_t)total;
        return;
    }
    for (int k = 0; k < SUMS && LINK != IDENTITY; k++) {
        sum_t sum = values[k];
        values[k] = LINK == SIGMOID         ? 1 / (1 + (sum_t)EXP_OF(-sum))
                    : LINK == EXP           ? EXP_OF(sum)
                    : LINK == SOFTPLUS      ? log1p(exp(sum))
                    : LINK == SIGNED_SQUARE ? sum * fabs(sum)
                                            : sum > 0;
    }
}

INLINE int32_t finish_row(sum_t *values, sum_t *scores) {
    int32_t label = 0;
    UNROLLED for (int k = 0; k + 1 < SUM_STRIDE; k += 2)
        *(sum_pair *)(scores + k) = *(const sum_pair *)(values + k) / (sum_t)DIVISOR * (sum_t)SCALE;
    if (SUM_STRIDE % 2) scores[SUM_STRIDE - 1] = values[SUM_STRIDE - 1] / (sum_t)DIVISOR * (sum_t)SCALE;
    if (LABEL_RULE == TOP_SUM || LABEL_RULE == TOP_SUM_OR_ZERO)
        label = SUMS > 1 ? first_largest(scores, SUMS) : LABEL_RULE == TOP_SUM ? scores[0] > 0 : scores[0] >= 0;
    apply_link(scores);
    if (FOREST_OUTPUTS > SUMS) {
        scores[1] = scores[0];
        scores[0] = 1 - scores[1];
    }
    return LABEL_RULE == TOP_SCORE ? first_largest(scores, FOREST_OUTPUTS) : label;
}

INLINE void finish(sum_t *sums, size_t n, void *scores, int as_doubles, int32_t *labels) {
    for (size_t row = 0, at = 0; row < n; row++, at += FOREST_OUTPUTS) {
        sum_t values[SUM_STRIDE + 1];
        int32_t label = finish_row(sums + row * SUM_STRIDE, values);
        if (LABEL_RULE != NO_LABELS && labels) labels[row] = label;
        if (scores && as_doubles) {
            UNROLLED for (int k = 0; k < FOREST_OUTPUTS; k++) ((double *)scores)[at + k] = values[k];
        } else if (scores) {
            UNROLLED for (int k = 0; k < FOREST_OUTPUTS; k++) ((float *)scores)[at + k] = (float)values[k];
        }
    }
}
