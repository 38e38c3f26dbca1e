import numpy as np
import pytest

from evolution.engine import InputError
from evolution.tasks.table import csv_file
from evolution.tasks.table.columns import parse_columns
from evolution.tasks.table.csv_file import parse_csv

CLEAN = "size,price,colour\n1.5,1200.25,red\n,-3,#blue\n2,0.5,\n"


def parse_text(text):
    return parse_columns(parse_csv(text if isinstance(text, bytes) else text.encode()))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200.25", '"$1,200.25"').replace("-3", "−3").replace("0.5", "50%"),
        CLEAN.replace("\n,", "\nNA,").replace("0.5,", "0.5"),
        "Prices 2026\n\n" + CLEAN,
        CLEAN.replace("colour\n", "colour\n-,€,\n"),
        CLEAN.replace("colour\n", "colour\n[1/s],%,name\n").replace(",", ";").replace(".", ","),
        "Numbers,,Text\n" + CLEAN,
        "Prices,,\n,,\n" + CLEAN.replace("red\n", "red\n,,\n\n") + ",,\n",
        ",size,price,colour\n0,1.5,1200.25,red\n1,,-3,#blue\n2,2,0.5,\n",
    ],
)
def test_spreadsheet_variants_give_the_clean_columns(text):
    columns = {name: values.tolist() for name, values in parse_text(text).items()}

    np.testing.assert_equal(
        columns,
        {"size": [1.5, np.nan, 2], "price": [1200.25, -3, 0.5], "colour": ["red", "#blue", ""]},
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("name,y\na,1\nb,2\nTotal,3\n", "Line 4 begins with 'Total'"),
        ("a,b\n1,é\n".encode("cp1252"), "not UTF-8"),
        ("a,b\n1,2\n3,4\n5,6\n7,8,9\n", "Line 5 has 3 cells, and the header has 2"),
        ("a,b,a\n1,2,3\n", "2 columns named 'a'"),
        ("a;b\n1,234;1\n5;2\n", "Line 2, column 'a': '1,234' can mean 1234 or 1.234"),
        ("a,b\n" + "1,2\n" * 9 + "1,2o\n", "Line 11, column 'b': '2o' is not a number"),
        ("a,b\ncm,\n" + "1,x\n" * 9, "'cm' is not a number.* If that line holds units, delete it"),
    ],
)
def test_unreadable_table_error_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_text(text)


@pytest.mark.parametrize("first_row", ["NA,?,red", "1,,red", "−3,$5,red"])
def test_first_data_row_is_not_taken_for_units(first_row):
    assert parse_text(f"a,b,c\n{first_row}\n1,2,blue\n3,4,blue\n")["c"][0] == "red"


def test_table_past_the_row_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(csv_file, "MAX_ROWS", 2)

    with pytest.raises(InputError, match="at most 2 rows"):
        parse_text(CLEAN)
