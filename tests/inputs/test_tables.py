"""A data file as people really save it reads like a clean one, or the message names the cause."""

import bz2
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pyarrow
import pytest

from farm.errors import InputError
from farm.workloads.tables import parse_table
from farm.workloads.tables import table as table_module

ROWS = 40
_random = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "age": _random.integers(18, 80, ROWS).astype(float),
        "income": _random.uniform(500, 90_000, ROWS).round(2),
        "ratio": _random.uniform(-1, 1, ROWS).round(3),
        "city": _random.choice(["Zürich", "New York", "São Paulo"], ROWS),
        "größe": _random.choice([np.nan, 1.5, 2.25], ROWS),
        "label": _random.choice(["yes", "none"], ROWS),
    }
)
CLEAN = FRAME.to_csv(index=False)
HEADER, _, BODY = CLEAN.partition("\n")
EUROPEAN = FRAME.to_csv(index=False, sep=";", decimal=",")


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(**members):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def workbook_with_title(buffer):
    with pd.ExcelWriter(buffer) as book:
        pd.DataFrame({"Read me": ["Survey"]}).to_excel(book, sheet_name="About", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["B1"] = "Survey of 2024"


def with_cells(column, spell, **options):
    return FRAME.assign(**{column: FRAME[column].map(spell)}).to_csv(index=False, **options)


ARFF = """% A comment
@RELATION people
@attribute age integer
@attribute income real
@attribute ratio numeric
@attribute city {'Zürich', 'New York', 'São Paulo'}
@attribute größe numeric
@attribute label {yes, none}
@data
""" + FRAME.assign(city="'" + FRAME.city + "'").to_csv(index=False, header=False, na_rep="?")

SAME = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "excel in western europe": EUROPEAN.encode("cp1252"),
    "pipes": FRAME.to_csv(index=False, sep="|"),
    "spaces": FRAME.to_csv(index=False, sep=" ", na_rep="NA").replace(".0 ", ".0   "),
    "comma and space": FRAME.to_csv(index=False, na_rep="?").replace(",", ", "),
    "tab and space": FRAME.to_csv(index=False, na_rep="?").replace(",", "\t "),
    "single quotes": FRAME.to_csv(index=False, quoting=2, quotechar="'"),
    "long preamble": "# a note, of many\n" * 200 + CLEAN,
    "padded with NUL": CLEAN.replace("York", "York\0", 1),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "title": "Survey, 2024\n\n" + CLEAN,
    "padded title": "Survey,,,,,\nYear,2024,,,,\n,,,,,\n" + CLEAN,
    "excel's sep": "sep=;\n" + EUROPEAN,
    "comments": "# made by hand, today\n" + CLEAN + "# the end\n",
    "group names": "person,person,person,place,,\n" + CLEAN,
    "units": f"{HEADER}\nyears,EUR,-,,m,\n{BODY}",
    "empty rows": f"{HEADER}\n\n   \n,,,,,\n{BODY},,,,,\n\n",
    "totals": CLEAN + "Total,1,2,,3,\n",
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "pandas index": FRAME.to_csv(),
    "r row names": FRAME.to_csv(index_label=False),
    "no last line end": CLEAN.rstrip(),
    "thousands": with_cells("income", "${:,.2f}".format),
    "thousands points": with_cells(
        "income", lambda value: f"{value:,.2f}".translate(str.maketrans(",.", ".,")), sep=";", decimal=","
    ),
    "accountants": with_cells("ratio", lambda value: f"({-value})" if value < 0 else value),
    "percent": with_cells("ratio", "{:.1%}".format),
    "spreadsheet errors": FRAME.to_csv(index=False, na_rep="#DIV/0!"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pyarrow.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(data=CLEAN),
    "parquet": FRAME.to_parquet(),
    "parquet with types": FRAME.astype({"age": "Int8", "city": "category"})
    .set_axis(range(9, 89, 2))
    .to_parquet(),
    "arff": ARFF,
    "xlsx": written(lambda buffer: FRAME.to_excel(buffer, index=False)),
    "xlsx with a title": written(workbook_with_title),
    "npy": written(lambda buffer: np.save(buffer, FRAME.to_records(False, {"city": "U9", "label": "U4"}))),
}


def read(content):
    return parse_table(content.encode() if isinstance(content, str) else content)


def plain(table):
    return table.frame.astype(dict.fromkeys(table.frame.select_dtypes("category"), "str"))


@pytest.mark.parametrize("name", SAME)
def test_reads_like_the_clean_file(name):
    table = read(SAME[name])
    assert table.named
    pd.testing.assert_frame_equal(plain(table), FRAME, check_exact=True)


@pytest.mark.parametrize(
    "content", [BODY, "|1x3 A title\n" + BODY, EUROPEAN.partition("\n")[2]], ids=range(3)
)
def test_without_a_header_the_first_row_is_data(content):
    table = read(content)
    assert not table.named
    pd.testing.assert_frame_equal(plain(table), FRAME.set_axis(list("123456"), axis=1), check_exact=True)


NUMBERS = _random.normal(size=(ROWS, 4))


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (written(lambda buffer: np.save(buffer, NUMBERS)), "1234"),
        (written(lambda buffer: np.savetxt(buffer, NUMBERS)), "1234"),
        (written(lambda buffer: np.savetxt(buffer, NUMBERS, header="a b c d")), "abcd"),
        (written(lambda buffer: np.savetxt(buffer, NUMBERS, header="a,b,c,d", delimiter=",")), "abcd"),
        (pd.DataFrame(NUMBERS).to_csv(index=False), "0123"),
        (pd.DataFrame(NUMBERS, columns=[0, 1, 2, "y"]).to_csv(), "012y"),
    ],
    ids=range(6),
)
def test_arrays_keep_every_digit(content, names):
    frame = read(content).frame
    assert list(frame.columns) == list(names)
    np.testing.assert_array_equal(frame, NUMBERS)


@pytest.mark.parametrize("header", [True, False])
def test_a_header_is_told_from_text_alone(header):
    table = read(FRAME[["city", "label"]].to_csv(index=False, header=header))
    assert (table.named, len(table.frame)) == (header, ROWS)


@pytest.mark.parametrize("delimiter", ",;\t| ")
def test_awkward_text_stays_as_it_is(delimiter):
    texts = ["#ff0000", "'t Hooft", "O'Neil", "Smith, Mr. John", '5" pipe', "one\ntwo", "a;b|c", "-"]
    frame = pd.DataFrame({"text": texts * 5, "age": FRAME.age, "ratio": FRAME.ratio, "more": texts[::-1] * 5})
    pd.testing.assert_frame_equal(plain(read(frame.to_csv(index=False, sep=delimiter))), frame)


def test_what_is_left_out_is_noted():
    assert "2 line(s) above" in read(SAME["padded title"]).notes[0]
    assert "'Data'" in read(SAME["xlsx with a title"]).notes[0]
    assert "first column" in read(SAME["pandas index"]).notes[0]
    assert "totals" in read(SAME["totals"]).notes[0]
    assert read(CLEAN).notes == ()


def test_codes_that_mix_numbers_and_words_are_text():
    assert list(read("doors,y\n" + "2,a\n3,b\n4,a\n5more,b\n" * 5).frame.doors.cat.categories) == [
        "2",
        "3",
        "4",
        "5more",
    ]


REFUSED = {
    "is empty": "\n \n",
    "no rows of data": HEADER,
    "Line 41 has 3 fields where the others have 6": CLEAN.rsplit(",", 3)[0],
    "Line 42 has 7 fields": CLEAN + "1,2,3,Paris, Texas,4,yes\n",
    "quote left open": CLEAN.replace("New York", '"New York', 1),
    "header has 6 fields, but the rows have 8": HEADER + "\n" + "30,1,5,0,2,Oslo,1,yes\n" * 9,
    "'age' holds numbers, but data row 41 has 'old'": CLEAN + "old,2,3,Oslo,4,yes\n",
    "'1' holds numbers, but data row 1 has 'about": "about " + BODY,
    "'1,250' could stand for decimals or for thousands": "a;b\n1,250;x\n3,500;y\n",
    "'1.250' could stand for decimals or for thousands": "a;b\n1.250;x\n999;y\n",
    "looks like JSON": FRAME.to_json(orient="records"),
    "not a table": _random.bytes(4000),
    "compressed data is truncated": SAME["gzip"][:-30],
    "Parquet file is truncated": SAME["parquet"][:-30],
    "xlsx file is truncated": SAME["xlsx"][:-30],
    "npy file is truncated": SAME["npy"][:-30],
    "ARFF file is truncated": ARFF[:-12],
    "archive holds 2 files": zipped(train=CLEAN, test=CLEAN),
    "Python objects": written(lambda buffer: np.save(buffer, FRAME.to_numpy())),
    "the shape (40,)": written(lambda buffer: np.save(buffer, NUMBERS[:, 0])),
    "'pair' holds lists": FRAME.assign(pair=[[1, 2]] * ROWS).to_parquet(),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_is_refused_with_the_cause(cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(REFUSED[cause])


@pytest.mark.parametrize("name", ["clean", "parquet", "npy"])
def test_a_table_past_the_limit_is_refused(name, monkeypatch):
    monkeypatch.setattr(table_module, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="past the limit of 100 values"):
        read(SAME[name])
