"""The web server and the worker process that `serve` and `runserver` start."""
