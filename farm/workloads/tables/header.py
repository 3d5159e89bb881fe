"""Where a table starts, below whatever title and notes stand above it, and whether it has a header."""

from itertools import pairwise
from statistics import median

from farm.workloads.tables.cells import MISSING, is_gap, is_number

Row = list[str]


def find_header(rows: list[Row], width: int) -> tuple[int | None, int]:
    """Among a file's first rows, the positions of the header, if it has one, and of the first data row."""
    whole = [place for place, row in enumerate(rows) if len(row) == width]
    body = [rows[place] for place in whole[len(whole) // 2 :]][-20:]
    numeric = [column for column in range(width) if _holds_numbers([row[column] for row in body])]
    usual = median(_filled(row) for row in body)
    full = [place for place in whole if _filled(rows[place]) > usual / 2] or whole
    if not numeric:
        header = full[0] if _stands_out([rows[place] for place in full]) else None
        return header, full[0] + (header is not None)
    first = next((place for place in full if _is_data([rows[place][column] for column in numeric])), None)
    above = [
        place for place in range(full[0] + 1 if first is None else first) if _could_name(rows[place], width)
    ]
    if not above:
        before = (place for place in whole if place < full[0] and _is_sparse_data(rows[place], numeric))
        return None, next(before, full[0])
    # Titles, group names and units have fewer distinct cells than the header.
    header = max(above, key=lambda place: len(set(rows[place]) - {""}))
    has_units = header + 1 in whole and _are_units([rows[header + 1][column] for column in numeric])
    return header, header + 1 + has_units


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _holds_numbers(cells: list[str]) -> bool:
    return sum(map(is_number, cells)) > sum(not is_gap(cell) for cell in cells) / 2


def _is_sparse_data(row: Row, numeric: list[int]) -> bool:
    """Unlike a title, it has a number where numbers belong, and no word there."""
    cells = [row[column] for column in numeric if not is_gap(row[column])]
    return bool(cells) and all(map(is_number, cells))


def _is_data(cells: list[str]) -> bool:
    """Of a row's cells in numeric columns. One word among many numbers is a mistake, not a name."""
    numbers = [cell for cell in cells if is_number(cell)]
    words = sum(not is_gap(cell) for cell in cells) - len(numbers)
    return (not words or words < len(numbers)) and not _number_columns(numbers)


def _number_columns(numbers: list[str]) -> bool:
    """Names that are numbers: pandas' 0, 1, 2, or a long even series such as years or wavelengths."""
    if len(numbers) < 3 or not all(cell.isdecimal() and len(cell) < 10 for cell in numbers):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    return len(steps) == 1 and min(steps) > 0 and (len(numbers) >= 8 or numbers[:2] == ["0", "1"])


def _could_name(row: Row, width: int) -> bool:
    return _filled(row) > width / 2 or (len(row) == width and len(set(row) - {""}) > 2)


def _are_units(cells: list[str]) -> bool:
    return not any(map(is_number, cells)) and any(cell not in MISSING for cell in cells)


def _stands_out(rows: list[Row]) -> bool:
    """With text alone to go by: values come again further down their column, and names do not."""
    columns = list(zip(*rows, strict=True))
    return sum(column[0] not in column[1:] for column in columns) > len(columns) / 2
