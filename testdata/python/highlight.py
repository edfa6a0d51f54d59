"""A real application, Pygments, stopped deep in its work, beside the standard library's web server. Its folder is the argument."""
import http.server
import importlib.util
import io
import socket
import sys
import types

import witness

spec = importlib.util.spec_from_file_location("pygments", sys.argv[1] + "/__init__.py")
sys.modules["pygments"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["pygments"])
import pygments.cmdline
import pygments.lexer

real_using = pygments.lexer.RegexLexer.get_tokens_unprocessed


def stalling(self, text, *args):
    for count, token in enumerate(real_using(self, text, *args)):
        if count == 400:
            witness.start()
            witness.park()
        yield token


pygments.lexer.RegexLexer.get_tokens_unprocessed = stalling
ours, theirs = socket.socketpair()
theirs.sendall(b"GET /index.html HTTP/1.1\r\nHost: shop\r\n")
witness.spawn(http.server.SimpleHTTPRequestHandler, ours, ("client", 0), types.SimpleNamespace())
pygments.cmdline.main(["pygmentize", "-f", "html", "-o", "/dev/null", io.__file__.replace("io.py", "argparse.py")])
