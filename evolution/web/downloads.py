"""Responses that the browser saves as a file."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header


def build_download(filename: str, content_type: str, content: str | bytes) -> HttpResponse:
    """Return `content` as an attachment."""
    return HttpResponse(content, headers=_build_headers(filename, content_type))


def stream_download(
    filename: str, content_type: str, chunks: Iterator[str]
) -> StreamingHttpResponse:
    """Return an attachment that is sent chunk by chunk. `chunks` may query the database."""

    # Under ASGI, Django reads a synchronous iterator to its end before it sends anything.
    async def iterate_chunks() -> AsyncIterator[str]:
        while (chunk := await sync_to_async(lambda: next(chunks, None))()) is not None:
            yield chunk

    return StreamingHttpResponse(iterate_chunks(), headers=_build_headers(filename, content_type))


def _build_headers(filename: str, content_type: str) -> dict[str, str | None]:
    return {
        "Content-Type": f"{content_type}; charset=utf-8",
        "Content-Disposition": content_disposition_header(as_attachment=True, filename=filename),
    }
