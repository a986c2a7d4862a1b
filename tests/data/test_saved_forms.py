"""Files as people save them give what clean ones do, or a message that names the cause."""

import csv
import gzip
import io
import json
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import named_pairs, write
from tfkg import Data, TfkgError, load_data

HEADER = ["user_id", "item_id", "rating", "timestamp"]
ROWS = [
    ("007", "Müller", 4.5, datetime(2024, 1, 31, 9, 30)),
    ("007", "NA", 2.5, datetime(2024, 2, 1, 15, 0)),
    ("7", "1.0", 5.0, datetime(2023, 12, 2, 0, 5)),
    ("18602312525", "a, b; c", 3.5, datetime(2024, 3, 4, 23, 59)),
    ("null", "1", 1.0, datetime(2024, 3, 5, 12, 0)),
]


def text(sep=",", header=HEADER, rating=str, date="%Y-%m-%d %H:%M", end="\n", **options):
    file = io.StringIO()
    rows = [(user, item, rating(stars), at.strftime(date)) for user, item, stars, at in ROWS]
    csv.writer(file, delimiter=sep, lineterminator=end, **options).writerows([header, *rows])
    return file.getvalue()


def workbook():
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        pd.DataFrame([["Notes"]]).to_excel(book, sheet_name="About", index=False, header=False)
        rows = [
            ["Sales", "", "", ""],
            [""] * 4,
            HEADER,
            (ROWS[0]),
            *[(int(u) if u[0] in "17" else u, *rest) for u, *rest in ROWS[1:]],
        ]
        pd.DataFrame(rows).to_excel(book, index=False, header=False)
    return file.getvalue()


def read(content, name="sales.csv", **options):
    return load_data(interactions=write("files", {name: content}) / name, **options)


FORMS = {
    "semicolons and decimal commas.csv": text(
        ";", rating=lambda stars: str(stars).replace(".", ",")
    ),
    "semicolons and points.csv": text(";"),
    "quoted decimal commas.csv": text(rating=lambda stars: str(stars).replace(".", ",")),
    "tabs.txt": text("\t"),
    "bars.csv": text("|"),
    "mark and crlf.csv": "\ufeff" + text(end="\r\n"),
    "cr.csv": text(end="\r"),
    "blank rows.csv": "\n\n" + text(end="\n \n,,,\n"),
    "title.csv": "Sales, all shops\nExported today,,,\n\n" + text(),
    "sep line.csv": "sep=;\n" + text(";"),
    "all quoted.csv": text(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "spaces.tsv": text("\t").replace("\t", " \t "),
    "trailing commas.csv": text(end=",\n"),
    "joined files.csv": text() + text(),
    "usual names.csv": text(header=["Customer ID", "SKU", "Stars", "Order Date"]),
    "camel case.csv": text(header=["userId", "movieId", "RATING", "Timestamp"]),
    "day first.csv": text(date="%d/%m/%Y %H:%M"),
    "month first.csv": text(date="%m/%d/%y %I:%M %p"),
    "dots.csv": text(date="%d.%m.%Y %H:%M:%S"),
    "month names.csv": text(date="%b %d, %Y %H:%M"),
    "day and month name.csv": text(date="%d-%b-%y %H:%M"),
    "zulu.csv": text(date="%Y-%m-%dT%H:%M:%SZ"),
    "packed.CSV.gz": gzip.compress(text().encode()),
    "lines.jsonl": "\n\n".join(
        json.dumps(dict(zip(HEADER, row, strict=True)), default=str) for row in ROWS
    ).replace('"1.0"', "1.0"),
    "columns.parquet": pd.DataFrame(ROWS, columns=HEADER).to_parquet(),
    "book.xlsx": workbook(),
}


@pytest.mark.parametrize("name", FORMS)
def test_same_as_a_clean_file(name):
    data = read(FORMS[name], name)
    assert named_pairs(data.catalogue, data.pairs) == {row[:2] for row in ROWS}
    assert named_pairs(data.catalogue, data.pairs.positives) == {
        row[:2] for row in ROWS if row[2] > 3
    }
    assert sorted(data.times) == sorted(pd.Timestamp(row[3]).timestamp() for row in ROWS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "user,item,date\nu,a,2/2/2024\nu,b,01/02/2024\n",
            "line 3: timestamp '01/02/2024'.*--date-format",
        ),
        ("user,item,date\nu,a,13/01/2024\nu,b,01/13/2024\n", "line 3: .* has its month first"),
        ("user,item,date\nu,a,2024-01-01\nu,b,soon\n", "line 3: timestamp 'soon'"),
        ("user,item,date\nu,a,24-01-31\n", "day or its year"),
        (
            "Title\nuser;item;rating\nu;a;1.234\n",
            "line 3: rating '1.234' could have a decimal mark",
        ),
        ("user,item\n1.86023E+10,a\n", "line 2: .* rounded by a spreadsheet"),
        ('user,item\nu,"a\nv,b"\n', "line 2: .* quote left open"),
        ('user,item\nu,a\nv,"b\n', "quote is never closed, after line 2"),
        ("user_id,customer_id,sku\n1,2,3\n", "could be 'user_id' and 'customer_id'.*--user-column"),
        ("who;what\n1;2\n", "Its columns: 'who', 'what'.*--user-column"),
        ("user,item\nu,a\n".encode("utf-16"), "line 1: not UTF-8"),
    ],
)
def test_what_is_unclear_is_named(content, message):
    with pytest.raises(TfkgError, match=f"sales.csv.*{message}"):
        read(content)


def test_options_settle_what_is_unclear():
    content = "user_id,customer_id,what,label,date\n1,u,a,EMI,01/02/2024\n1,u,b,Sony,02/01/2024\n"
    data = read(
        content,
        user_column="Customer ID",
        item_column="what",
        label_column="none",
        date_format="%d/%m/%Y",
    )
    assert named_pairs(data.catalogue, data.pairs) == {("u", "a"), ("u", "b")}
    assert data.times[0] > data.times[1]


@pytest.mark.parametrize("name", ["x.jsonl", "x.parquet", "x.xlsx", "x.xls", "x.csv.gz"])
def test_a_file_that_is_not_what_it_says(name):
    with pytest.raises(TfkgError, match=name):
        read("user,item\nu,a\n", name)


def test_a_file_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("tfkg.data.reading.MAX_FILE_BYTES", 5)
    with pytest.raises(TfkgError, match="over the limit"):
        read(text())


ids = st.text("a01.,;\"'|\t=é中# ", min_size=1, max_size=5).map(str.strip).filter(bool)


@given(
    st.sets(st.tuples(ids, ids), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_ids_survive_any_delimiter(tmp_path_factory, pairs, sep, end):
    path = tmp_path_factory.mktemp("ids") / "pairs.csv"
    frame = pd.DataFrame(sorted(pairs), columns=["user", "item"])
    frame.to_csv(path, sep=sep, lineterminator=end, index=False)
    data = load_data(interactions=path)
    assert named_pairs(data.catalogue, data.pairs) == pairs
    assert data.checksum() == Data.from_frames(frame).checksum()
    assert list(data.catalogue.item_ids[data.catalogue.find_items(frame["item"])]) == list(
        frame["item"]
    )
