"""simpleperf's in-place sampler protocol, from its published description. It shares nothing with Spile's own code."""
import socket
import struct

START, START_REPLY, THREAD_INFO, MAP_INFO, SAMPLE_INFO, END, END_REPLY = range(7)


def address_of(pid):
    return f"\0inplace_sampler_server_{pid}".encode().ljust(108, b"\0")


def frame(kind, data=b""):
    return struct.pack("II", 8 + len(data), kind) + data + b"\xaa" * (-len(data) % 8)


def read_frame(stream):
    """(None, b"") once the other end has closed."""
    try:
        header = stream.read(8)
    except ConnectionResetError:
        header = b""
    if not header:
        return None, b""
    length, kind = struct.unpack("II", header)
    return kind, stream.read(length + -length % 8 - 8)[:length - 8]


def text_of(data):
    assert data.index(b"\0") == len(data) - 1
    return data[:-1].decode()


class Client:
    def __init__(self, pid):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(address_of(pid))
        self.stream = self.socket.makefile("rb")
        self.names, self.maps, self.samples, self.totals = [], [], [], None

    def close(self):
        self.stream.close()
        self.socket.close()

    def reply(self):
        kind, data = read_frame(self.stream)
        return text_of(data) if kind == START_REPLY else kind

    def start(self, options=""):
        try:
            self.socket.sendall(frame(START, options.encode() + b"\0"))
        except BrokenPipeError:
            pass  # A refusal may come first.
        return self.reply()

    def read_until(self, condition):
        while not condition():
            kind, data = read_frame(self.stream)
            if kind == THREAD_INFO:
                self.names.append((struct.unpack_from("=QI", data)[1], text_of(data[12:])))
            elif kind == MAP_INFO:
                self.maps.append((*struct.unpack_from("=4Q", data)[1:], text_of(data[32:])))
            elif kind == SAMPLE_INFO:
                time, tid, period, count = struct.unpack_from("=QIII", data)
                chain = struct.unpack(f"={count}Q", data[20:])
                self.samples.append({"time": time, "tid": tid, "period": period, "chain": chain,
                                     "file": self.file_at(chain[0]), "name": dict(self.names)[tid]})
            else:
                assert kind == END_REPLY, kind
                self.totals = struct.unpack("=QQ", data)

    def file_at(self, address):
        return next(path for start, length, _, path in reversed(self.maps) if 0 <= address - start < length)

    def end(self):
        self.socket.sendall(frame(END))
        self.read_until(lambda: self.totals)
        self.close()
        return self.totals
