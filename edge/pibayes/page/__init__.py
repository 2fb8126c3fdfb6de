"""The optional page.

`keeper`, `views` and `drift` run in the service. The rest runs in the page's own process.
"""
