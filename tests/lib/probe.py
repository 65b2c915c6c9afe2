"""A client that says what ordinary ones would not. It runs inside a sandbox.

probe.py send HOST PORT TEXT     send TEXT, which may hold backslash escapes; half-close; print the reply
probe.py hello HOST NAME [SIZE]  send a ClientHello for NAME in records of SIZE bytes; print how it ended
probe.py dns udp|tcp SERVER TYPE NAME...   print each reply's code and address
"""

import socket
import ssl
import struct
import sys


def unescape(text):
    return text.encode().decode("unicode_escape").encode("latin-1")


def send(host, port, text):
    with socket.create_connection((host, int(port)), 5) as connection:
        connection.sendall(unescape(text))
        if "HTTP/" not in text:
            connection.shutdown(socket.SHUT_WR)
        while data := connection.recv(65536):
            sys.stdout.buffer.write(data)


def hello(host, name, size="16384"):
    name, size, output = unescape(name), int(size), ssl.MemoryBIO()
    stand_in = "z" * len(name)
    context = ssl.create_default_context()
    context.check_hostname = False  # a later Python warns when there is no name to check
    client = context.wrap_bio(ssl.MemoryBIO(), output, server_hostname=stand_in or None)
    try:
        client.do_handshake()
    except ssl.SSLWantReadError:
        pass
    message = output.read()[5:].replace(stand_in.encode(), name, 1)
    with socket.create_connection((host, 443), 5) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for start in range(0, len(message), size):
            fragment = message[start:start + size]
            connection.sendall(b"\x16\x03\x01")
            connection.sendall(struct.pack("!H", len(fragment)) + fragment)
        print("answered" if connection.recv(1) == b"\x16" else "closed")


def dns(transport, server, kind, *names):
    family = socket.AF_INET6 if ":" in server else socket.AF_INET
    connection = socket.socket(family, socket.SOCK_STREAM if transport == "tcp" else socket.SOCK_DGRAM)
    connection.settimeout(5)
    connection.connect((server, 53))
    for name in names:
        labels = b"".join(bytes([len(label)]) + label for label in map(unescape, name.split(".") + [""]))
        query = struct.pack("!6H", 7, 0x100, 1, 0, 0, 0) + labels
        query += struct.pack("!2H", {"A": 1, "MX": 15, "TXT": 16, "AAAA": 28}[kind], 1)
        framing = struct.pack("!H", len(query)) if transport == "tcp" else b""
        connection.send(framing + query)
        reply = connection.recv(4096)[len(framing):]
        assert reply[12:len(query)] == query[12:]
        code = {0: "NOERROR", 2: "SERVFAIL", 3: "NXDOMAIN"}[reply[3] & 15]
        print(code, *[socket.inet_ntoa(reply[-4:])] * reply[7])


try:
    globals()[sys.argv[1]](*sys.argv[2:])
except OSError as error:
    sys.exit("timed out" if isinstance(error, TimeoutError) else "reset")
