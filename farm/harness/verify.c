/* Compares every prediction with the trainer's. */
#include "harness.h"

#include <math.h>
#include <stdio.h>

/* Returns whether the row is wrong, and if so says how. */
static int find_fault(const struct workload *workload, struct answers answers, size_t row, char *how,
                      size_t room) {
    if (workload->labels && answers.labels[row] != workload->labels[row])
        return snprintf(how, room, "row %zu has class %d where the trainer has %d", row,
                        (int)answers.labels[row], (int)workload->labels[row]);
    for (size_t at = row * workload->outputs; at < (row + 1) * workload->outputs; at++) {
        double score = answers.scores[at], expected = workload->scores[at];
        if (score != expected && !(fabs(score - expected) <= workload->tolerances[row]))
            return snprintf(how, room, "row %zu has %.9g where the trainer has %.9g", row, score, expected);
    }
    return 0;
}

void verify(const struct workload *workload, size_t batch) {
    struct answers answers = allocate_answers(workload, workload->check_rows);
    predict(workload, workload->check_rows, batch, answers);

    char first[128] = "";
    size_t wrong = 0;
    for (size_t row = 0; row < workload->check_rows; row++)
        if (find_fault(workload, answers, row, first, wrong ? 0 : sizeof first)) wrong++;
    printf("{\"checked\": %zu, \"wrong\": %zu, \"first\": \"%s\"}\n", workload->check_rows, wrong, first);
}
