"""The page that uploads a table. An add form then takes it like any other preset."""

from typing import Any

from django import forms
from django.contrib.admin.templatetags.admin_urls import admin_urlname
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.safestring import SafeString

from evolution.admin.settings_form import build_field
from evolution.engine.errors import InputError
from evolution.runs.datasets import MAX_UPLOAD_BYTES, store_table
from evolution.runs.field_specs import get_field_specs
from evolution.tasks.table.columns import parse_columns
from evolution.tasks.table.csv_file import CsvFile, parse_csv
from evolution.tasks.table.dataset import TableOptions, prepare_table

# Rows × columns, and rows × inputs. They bound the web process's memory.
MAX_UPLOAD_CELLS = 10_000_000
MAX_UPLOAD_VALUES = 20_000_000


class CsvFileForm(forms.Form):
    """Cleans an upload to a `CsvFile`."""

    file = forms.FileField(
        label="CSV file",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}),
        help_text=f"With a header row, and at most {MAX_UPLOAD_BYTES // 10**6} MB. "
        "Save a spreadsheet as “CSV UTF-8” first.",
    )

    def clean_file(self) -> CsvFile:
        upload: UploadedFile[bytes] = self.cleaned_data["file"]
        if (upload.size or 0) > MAX_UPLOAD_BYTES:
            raise forms.ValidationError(
                f"An uploaded table may have at most {MAX_UPLOAD_BYTES:,} bytes, got "
                f"{upload.size:,}. Run a larger one with “neuroweb evolve csv:FILE”."
            )
        try:
            return parse_csv(upload.read(), MAX_UPLOAD_CELLS)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class TableForm(CsvFileForm):
    """A CSV file and its `TableOptions`."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.initial = TableOptions().model_dump()
        for spec in get_field_specs(TableOptions):
            self.fields[spec.name] = build_field(spec)
            self.fields[spec.name].label = spec.name.replace("_", " ").capitalize()
        # static/admin/table_upload.js lists the chosen file's columns.
        self.fields["target"].widget = forms.Select(choices=[("", "the last column")])


def upload_table(request: HttpRequest, context: dict[str, Any]) -> HttpResponse:
    """Store the table as the user's private one, and redirect to the add form of `opts` with it."""
    form = TableForm(request.POST, request.FILES) if request.method == "POST" else TableForm()
    if form.is_valid():
        try:
            name = _store_upload(request, **form.cleaned_data)
            url_name = admin_urlname(context["opts"], SafeString("add"))
            return redirect(reverse(url_name, query={"preset": name}))
        except InputError as error:
            form.add_error(None, str(error))
    context |= {"title": "Upload a table", "form": form}
    return render(request, "admin/evolution/run/upload_table.html", context)


def list_columns(request: HttpRequest) -> HttpResponse:
    """Return the posted file's column names as JSON, or why it is invalid. Nothing is stored."""
    form = CsvFileForm(request.POST, request.FILES)
    if not form.is_valid():
        return JsonResponse({"columns": [], "error": form.errors["file"][0]})
    return JsonResponse({"columns": _get_column_names(form.cleaned_data["file"]), "error": ""})


def _get_column_names(file: CsvFile) -> list[str]:
    return list(filter(None, file.header))


def _store_upload(request: HttpRequest, file: CsvFile, target: str, **values: Any) -> str:
    options = TableOptions.parse({**values, "target": target or _get_column_names(file)[-1]})
    table = prepare_table(parse_columns(file, options.ignored_names), options, MAX_UPLOAD_VALUES)
    return store_table(str(request.FILES["file"]), table, request.user, is_private=True).name
