"""Language models: estimation, ARPA, the compiled model and chart state. Imports `text`."""

DEFAULT_ORDER = 4
