"""A benchmarking farm for decision-tree inference."""
