"""One module per figure: a form of bounded controls, and a function that calls the engine."""
