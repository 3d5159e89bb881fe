/* Predicts the rows on stdin and writes scores, then labels. Smaller batches must give the very same answers.
   Every buffer touches a page that may not be read or written, first at its end and then at its start. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "forest.h"

enum { PAGE = 1 << 16, ROW = 4 * FOREST_FEATURES, SCORES = 4 * FOREST_OUTPUTS };

static void *guarded(size_t bytes, int at_end) {
    size_t inside = (bytes + PAGE - 1) / PAGE * PAGE;
    char *pages = mmap(NULL, inside + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, inside, PROT_READ | PROT_WRITE);
    return pages + PAGE + (at_end ? inside - bytes : 0);
}

int main(int argc, char **argv) {
    size_t all = atol(argv[1]), batches[] = {0, 1, 7, 8, 33, 100, 511, 512, 513};
    float *rows = malloc(all * ROW), *scores = malloc(all * SCORES);
    int32_t *labels = calloc(all, 4);
    if (fread(rows, ROW, all, stdin) != all || forest_predict(rows, all, scores, labels)) return 1;
    for (size_t k = 0; k < 2 * sizeof batches / sizeof *batches && batches[k / 2] <= all; k++) {
        size_t n = batches[k / 2], first = k % 2 ? all - n : 0;
        float *some = memcpy(guarded(n * ROW, k % 2), rows + first * FOREST_FEATURES, n * ROW);
        float *their_scores = guarded(n * SCORES, k % 2);
        int32_t *their_labels = guarded(n * 4, k % 2);
        if (forest_predict(some, n, their_scores, their_labels) || memcmp(their_labels, labels + first, n * 4) ||
            memcmp(their_scores, scores + first * FOREST_OUTPUTS, n * SCORES))
            return fprintf(stderr, "a batch of %zu rows differs\n", n);
    }
    return fwrite(scores, SCORES, all, stdout) + fwrite(labels, 4, all, stdout) != 2 * all;
}
