"""The data sets that are known by name."""

from dataclasses import dataclass

DEFAULT_DATASET = "digits"


@dataclass(frozen=True)
class Download:
    """Where a data set lies in the UCI Machine Learning Repository, and the shape that it must have."""

    archive: str
    members: tuple[str, ...]  # joined in this order; "a.zip/b" is inside a second archive
    rows: int
    features: int
    label: int = -1


_PAPER = {
    "adult": Download("2/adult.zip", ("adult.data", "adult.test"), 48_842, 14),
    "bank": Download("222/bank+marketing.zip", ("bank.zip/bank-full.csv",), 45_211, 16),
    "covertype": Download("31/covertype.zip", ("covtype.data.gz",), 581_012, 54),
    "letter": Download("59/letter+recognition.zip", ("letter-recognition.data",), 20_000, 16, label=0),
    "magic": Download("159/magic+gamma+telescope.zip", ("magic04.data",), 19_020, 10),
    "satlog": Download("146/statlog+landsat+satellite.zip", ("sat.trn", "sat.tst"), 6_435, 36),
    "sensorless-drive": Download(
        "325/dataset+for+sensorless+drive+diagnosis.zip", ("Sensorless_drive_diagnosis.txt",), 58_509, 48
    ),
    "spambase": Download("94/spambase.zip", ("spambase.data",), 4_601, 57),
    "wine-quality": Download(
        "186/wine+quality.zip", ("winequality-red.csv", "winequality-white.csv"), 6_497, 11
    ),
}
PAPER_DATASETS = tuple(_PAPER)

# Those without a download ship with scikit-learn.
DATASETS: dict[str, Download | None] = {**dict.fromkeys(("digits", "breast-cancer", "diabetes")), **_PAPER}
