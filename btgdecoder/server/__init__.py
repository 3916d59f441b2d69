"""A web app over `Decoder`: one module for each protocol, and a page. Only `cli/` imports it."""
