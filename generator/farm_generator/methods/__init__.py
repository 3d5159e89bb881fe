"""Each module here defines one `METHOD`, and is found by being here."""

from importlib import import_module
from pkgutil import iter_modules

from farm_generator.method import Method

BASELINES = ("native", "if-else")

_found: list[Method] = [
    import_module(f"{__name__}.{module.name}").METHOD for module in iter_modules(__path__)
]
_found.sort(key=lambda method: (method.name not in BASELINES, method.vectors, method.baselines, method.name))

METHODS = {method.name: method for method in _found}
GROUPS = {"paper": tuple(method.name for method in _found if method.baselines), "all": tuple(METHODS)}
