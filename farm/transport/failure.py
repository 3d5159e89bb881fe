"""The one error that a host can cause."""


class HostFailure(Exception):  # noqa: N818
    """A host could not do its work. `passing` says that another try may succeed."""

    def __init__(self, stage: str, message: str, passing: bool = False) -> None:
        super().__init__(stage, message, passing)
        self.stage = stage
        self.message = message
        self.passing = passing

    def __str__(self) -> str:
        return f"{self.stage}: {self.message}"
