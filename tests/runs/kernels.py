"""Kernels that misbehave, in the generator's signature."""

from dataclasses import replace

from farm_generator import Kernel, generate


def one_wrong_threshold(forest, target, options):
    first, *others = forest.trees
    thresholds = first.threshold.copy()
    thresholds[0] += abs(thresholds[0]) * 1e-6 + 1e-9  # only a row on the very edge can tell
    return generate(replace(forest, trees=(replace(first, threshold=thresholds), *others)), target, options)


def written_as(body):
    source = f"""#include <stddef.h>
#include <stdint.h>
int forest_predict(const float *rows, size_t n, float *scores, int32_t *labels) {{ {body} }}"""
    return lambda *_: Kernel({"kernel.c": source.encode()}, {"kernel.c": ("kernel.c",)})


def with_comment(forest, target, options):
    """The same code from other sources."""
    kernel = generate(forest, target, options)
    return replace(kernel, files={**kernel.files, "forest.h": kernel.files["forest.h"] + b"/* new */\n"})
