"""Running work on threads here, or on the workers of a Dask cluster."""
