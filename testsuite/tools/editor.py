"""A small client of `stap --language-server`, for tests and benchmarks. In a text, | marks the cursor."""
import json
import subprocess
from typing import Any

URI = "file:///scripts/a%20script.stp"


def position_of(text: str, offset: int) -> dict[str, int]:
    lines = text[:offset].split("\n")
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le", "surrogatepass")) // 2}


def offset_of(text: str, position: dict[str, int]) -> int:
    return next(offset for offset in range(len(text) + 1) if position_of(text, offset) == position)


def apply(text: str, edits: list[dict[str, Any]]) -> str:
    spans = [(offset_of(text, edit["range"]["start"]), offset_of(text, edit["range"]["end"]), edit["newText"])
             for edit in edits]
    for start, end, new in sorted(reversed(spans), key=lambda span: span[0], reverse=True):
        text = text[:start] + new + text[end:]
    return text


class Editor:
    def __init__(self, *command: str) -> None:
        self.server = subprocess.Popen([*command, "--language-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.version = self.last_id = 0
        self.text = ""
        self.published: dict[str, Any] = {}
        self.request("initialize", capabilities={})

    def send(self, **message: Any) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> dict[str, Any]:
        assert self.server.stdout
        length = int(self.server.stdout.readline().split()[1])
        self.server.stdout.readline()
        message = json.loads(self.server.stdout.read(length))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published = message["params"]
        return message

    def request(self, method: str, **parameters: Any) -> Any:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=parameters)
        while (message := self.receive()).get("id") != self.last_id:
            pass
        return message.get("error") or message["result"]

    def type(self, text: str) -> None:
        self.text = text
        self.version += 1
        document = {"uri": URI, "version": self.version}
        if self.version == 1:
            self.send(method="textDocument/didOpen", params={"textDocument": {**document, "text": text}})
        else:
            self.send(method="textDocument/didChange",
                      params={"textDocument": document, "contentChanges": [{"text": text}]})

    def diagnostics(self, text: str) -> list[dict[str, Any]]:
        self.type(text)
        while self.published.get("version") != self.version:
            self.receive()
        return self.published["diagnostics"]

    def fixes(self, diagnostic: dict[str, Any]) -> list[str]:
        """The text after each quick fix."""
        actions = self.request("textDocument/codeAction", textDocument={"uri": URI}, range=diagnostic["range"],
                               context={"diagnostics": [diagnostic]})
        return [apply(self.text, action["edit"]["changes"][URI]) for action in actions]

    def ask_at(self, what: str, offset: int) -> Any:
        return self.request(f"textDocument/{what}", textDocument={"uri": URI}, position=position_of(self.text, offset))

    def ask(self, what: str, marked: str) -> Any:
        self.type(marked.replace("|", "", 1))
        return self.ask_at(what, marked.index("|"))

    def leave(self) -> int:
        self.request("shutdown")
        self.send(method="exit")
        return self.server.wait()
