"""The introduction at /learn/: ten steps with a figure each, and a glossary."""
