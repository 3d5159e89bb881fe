"""What a run is to do: from options and suites to a list of items."""

from farm.plan.effort import Effort
from farm.plan.plan import Choice, Item, Plan
from farm.plan.suite import make_plan

__all__ = ["Choice", "Effort", "Item", "Plan", "make_plan"]
