import io

import numpy as np
import pytest
from django.core.management import call_command

from evolution.engine import InputError
from evolution.engine.network import LINK, NODE, TRANSFERS, Network, NetworkSignature
from evolution.engine.network.preprocessing import CategoricalColumn, NumericColumn, Preprocessing


def make_linear_network(signature, weights):
    """`weights` has a row for each output."""
    first_id, linear = len(signature.inputs), TRANSFERS.index("linear")
    nodes = [(first_id + index, 0, 1, linear) for index in range(len(weights))]
    links = [
        (index, source, first_id + output, weight, True, False)
        for index, ((output, source), weight) in enumerate(np.ndenumerate(weights))
    ]
    return Network(signature, np.array(nodes, NODE), np.array(links, LINK))


def make_table_network(target, weights):
    code = CategoricalColumn(name="code", categories=("01", "x"))
    columns = (NumericColumn(name="area", offset=10, scale=2), code)
    preprocessing = Preprocessing(columns=columns, target=target)
    outputs = tuple(target.neuron_names)
    signature = NetworkSignature("table", preprocessing.input_names, outputs, preprocessing)
    return make_linear_network(signature, weights)


# 100 + (area - 10), plus 2 for code 01 and 4 for code x.
REGRESSOR = make_table_network(NumericColumn(name="price", offset=100, scale=2), [[1, 1, 2]])
CLASSIFIER = make_table_network(
    CategoricalColumn(name="size", categories=("=small", "large")), [[-1, 0, 0], [1, 0, 0]]
)
PLAIN = make_linear_network(NetworkSignature("plain", ("a", "b"), ("sum", "a")), [[1, 1], [1, 0]])


@pytest.fixture
def run_predict(tmp_path):
    def run_command(network, text):
        network.save(tmp_path / "network.json")
        (tmp_path / "rows.csv").write_text(text, encoding="utf-8")
        output = io.StringIO()
        call_command("predict", tmp_path / "network.json", tmp_path / "rows.csv", stdout=output)
        return output.getvalue()

    return run_command


@pytest.mark.parametrize(
    ("network", "text", "expected"),
    [
        (
            REGRESSOR,
            'id,code,area\n007,01,12.50\n"a,b",01,\n',
            'id,code,area,prediction\n007,01,12.50,104.5\n"a,b",01,,102.0\n',
        ),
        (REGRESSOR, "code;area\nx;12,5\n", "code;area;prediction\nx;12,5;106,5\n"),
        (REGRESSOR, "code,area\n", "code,area,prediction\n"),
        (
            REGRESSOR,
            "code,area,prediction,n,n\nnew,10,old,1,2\n",
            "code,area,prediction,n,n,prediction_2\nnew,10,old,1,2,100.0\n",
        ),
        (
            CLASSIFIER,
            "code,area,@note\nx,-3,=1+1\nx,+11,-A1\n",
            "code,area,'@note,prediction\nx,-3,'=1+1,'=small\nx,+11,'-A1,large\n",
        ),
        (PLAIN, "b,a\n1,0.5\n", "b,a,prediction sum,prediction a\n1,0.5,1.5,0.5\n"),
    ],
    ids=["by name", "decimal comma", "no rows", "name in use", "formulas", "several outputs"],
)
def test_predictions_are_appended(network, text, expected, run_predict):
    assert run_predict(network, text) == expected


@pytest.mark.parametrize(
    ("network", "text", "message"),
    [
        (REGRESSOR, "code,size\nx,1\n", "lacks columns that the network reads: 'area'"),
        (REGRESSOR, "code,area\nx,\nx,big\n", "Line 3, column 'area': .* got 'big'"),
        (REGRESSOR, "code,area,area\nx,1,2\n", "2 columns named 'area'"),
        (PLAIN, "a,b\n1,2\n3,\n", "Line 3, column 'b': expected a number, got ''"),
    ],
)
def test_invalid_table_is_rejected(network, text, message, run_predict):
    with pytest.raises(InputError, match=message):
        run_predict(network, text)
