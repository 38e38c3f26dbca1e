"""The read-only JSON API. Each endpoint calls the queries of the page that shows the same data."""
