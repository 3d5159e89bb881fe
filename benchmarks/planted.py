"""Changes the generator under a night's feet, as a commit would."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch
from uuid import uuid4

from farm.bench import trial
from farm_generator import METHODS, Forest, Kernel, Options, Target, generate

_WRAPPER = """
#undef forest_predict
int forest_predict(const float *rows, size_t n, float *scores, int32_t *labels) {{
    for (size_t extra = n * {percent} / 100, step; extra; extra -= step)
        predict_once(rows, step = extra < n ? extra : n, scores, labels);
    return predict_once(rows, n, scores, labels);
}}
"""


def slowed(source: bytes, percent: int) -> bytes:
    return b"#define forest_predict predict_once\n" + source + _WRAPPER.format(percent=percent).encode()


@contextmanager
def planted(percent: int, methods: Collection[str] = METHODS) -> Iterator[None]:
    """Inside, kernels have new sources, and predict `percent` of their rows a second time."""
    edit = uuid4().hex

    def edited(forest: Forest, target: Target, options: Options) -> Kernel:
        kernel = generate(forest, target, options)
        if options.method not in methods:
            return kernel
        source = slowed(kernel.files["predict.c"], percent) + f"/* {edit} */\n".encode()
        return replace(kernel, files={**kernel.files, "predict.c": source})

    with patch.object(trial, "generate", edited), patch.object(trial, "version_digest", lambda: edit):
        yield
