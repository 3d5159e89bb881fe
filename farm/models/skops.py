"""skops files. skops itself trusts all of scikit-learn; we hold it to what a tree model needs."""

import io
import json
import zipfile
from typing import Any

import skops.io

from farm.files import require_size
from farm.models.allowed import SKLEARN_CLASSES, SKLEARN_TREE, not_allowed, require_recent

_NAMED_PARTS = {
    "ObjectNode": SKLEARN_CLASSES,
    "TreeNode": {SKLEARN_TREE},
    "PartialNode": {"functools.partial"},
    "FunctionNode": {"sklearn.utils.validation.check_array"},
    "TypeNode": {"builtins.str", "builtins.int", "builtins.bool", "builtins.float"},
    "DictNode": {"builtins.dict"},
    "ListNode": {"builtins.list"},
    "TupleNode": {"builtins.tuple"},
    "JsonNode": {"builtins.str"},
    "SliceNode": {"builtins.slice"},
    "RandomStateNode": {"numpy.random.mtrand.RandomState"},
    "RandomGeneratorNode": {"numpy.random._generator.Generator"},
}
# These are left to skops, which knows NumPy's scalar types and scikit-learn's compiled losses.
_PARTS_BY_MODULE = {
    "NdArrayNode": {"numpy"},
    "TypeNode": {"numpy"},
    "LossNode": {"sklearn._loss._loss", "_loss"},
}
_TRUSTED = sorted(name for names in _NAMED_PARTS.values() for name in names)


def load(content: bytes) -> Any:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_size(sum(member.file_size for member in archive.infolist()))
        json.loads(archive.read("schema.json"), object_hook=_check_part)
    return skops.io.loads(content, trusted=_TRUSTED)


def _check_part(part: dict[str, Any]) -> dict[str, Any]:
    if "__loader__" in part:
        loader, module = part["__loader__"], part["__module__"]
        name = f"{module}.{part['__class__']}"
        if name not in _NAMED_PARTS.get(loader, ()) and module not in _PARTS_BY_MODULE.get(loader, ()):
            raise not_allowed(name)
    if "_sklearn_version" in part:
        require_recent(json.loads(part["_sklearn_version"]["content"]))
    return part
