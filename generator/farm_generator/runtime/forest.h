/* Predictions of one trained forest. Link with libforest.a and -lm. */
#ifndef FOREST_H
#define FOREST_H

#include <stddef.h>
#include <stdint.h>

#define FOREST_FEATURES $features
#define FOREST_OUTPUTS $outputs /* classes, or 1 for regression */

#ifdef __cplusplus
extern "C" {
#endif

/* rows:   n x FOREST_FEATURES, row-major, any n. NaN is a missing value.
   scores: n x FOREST_OUTPUTS probabilities or values, or NULL.
   labels: n class indices, or NULL. Not written for regression.
   Thread-safe. Returns 0 on success, and 1 if memory ran out. */
int forest_predict(const float *rows, size_t n, float *scores, int32_t *labels);

/* The same for doubles. Use it where your rows are doubles: some trainers compare them unrounded. */
int forest_predict_double(const double *rows, size_t n, double *scores, int32_t *labels);

#ifdef __cplusplus
}
#endif
#endif
