"""One module a peer. Its `prepare(suite, question)` gives a function that answers, or None if the peer cannot.

Imports, thread pools and connections are set up before that function, and so are not timed. Opening files is.
"""
