"""A result of either model as a page, as figures and as tables. No JAX.

A model describes itself as a `View`. `findings` works out what to tell the reader, and `page` and
`figures` lay that out.
"""
