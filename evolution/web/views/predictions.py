"""The page that applies a genome to the rows of an uploaded CSV file. Nothing is stored."""

import io
from pathlib import Path

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from evolution.engine.errors import InputError
from evolution.engine.network import MAX_FILE_BYTES, Network
from evolution.formats.predictions import list_input_columns, write_predictions
from evolution.tasks.table.csv_file import parse_csv
from evolution.web import genome_cache
from evolution.web.downloads import build_download
from evolution.web.lookups import get_genome_or_404
from evolution.web.rate_limits import ClientRateLimit, handle_rate_limit

# Rows × columns, and rows × (inputs + outputs). It bounds the web process's memory.
MAX_VALUE_COUNT = 2_000_000
# A file costs BASE_COST plus its size in bytes.
PREDICTION_LIMIT = ClientRateLimit("predictions", "50000000 per 5 minutes")
BASE_COST = 250_000
# Without it, Excel reads the file in the system's code page.
BYTE_ORDER_MARK = "\ufeff"


class PredictionForm(forms.Form):
    file = forms.FileField(
        label="CSV file",
        label_suffix="",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}),
        help_text=f"At most {MAX_FILE_BYTES // 10**6} MB. Save a spreadsheet as “CSV UTF-8”.",
    )


@require_http_methods(["GET", "HEAD", "POST"])
@handle_rate_limit
def predict_rows(request: HttpRequest, pk: int) -> HttpResponse:
    """Render the form, or return the posted rows with the genome's predictions."""
    genome = get_genome_or_404(request, pk)
    genome_cache.consume_quota(request, genome)
    network = genome.load_network()
    form = PredictionForm(files=request.FILES if request.method == "POST" else None)
    if form.is_valid():
        upload = form.cleaned_data["file"]
        data = upload.read(MAX_FILE_BYTES + 1)
        PREDICTION_LIMIT.consume(request, BASE_COST + len(data))
        try:
            text = _format_predictions(network, data)
            return build_download(f"{Path(upload.name).stem}-predictions.csv", "text/csv", text)
        except InputError as error:
            form.add_error("file", str(error))
    context = {"genome": genome, "form": form, "columns": list_input_columns(network)}
    return render(request, "evolution/genome/predictions.html", context)


def _format_predictions(network: Network, data: bytes) -> str:
    advice = "For a larger file, download the network and run “neuroweb predict”."
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"The file may have at most {MAX_FILE_BYTES:,} bytes. {advice}")
    file = parse_csv(data, MAX_VALUE_COUNT)
    max_row_count = MAX_VALUE_COUNT // len(network.signature.inputs + network.signature.outputs)
    if len(file.cells) > max_row_count:
        raise InputError(
            f"The file may have at most {max_row_count:,} rows for this network, "
            f"got {len(file.cells):,}. {advice}"
        )
    output = io.StringIO()
    write_predictions(network, file, output)
    return BYTE_ORDER_MARK + output.getvalue()
