"""A scripted model behind Anthropic's and OpenAI's APIs, and a program to run an agent beside it.

`tests.support.agents` starts this file in a new network namespace, where the model is all that an
agent can reach.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ASKS_FOR_A_SUMMARY = ("create a detailed summary", "checkpoint", "CHECKPOINT COMPACTION")
ASKS_FOR_A_TITLE = "word title for this conversation"
ASKS_THE_JUDGE = "</session>"
PORT = 8080  # every run has a network to itself
ADDRESS = f"http://127.0.0.1:{PORT}"
AGENT_SECONDS = 150
SET_INTERFACE_FLAGS = 0x8914
INTERFACE_UP = 0x1
USAGE = {"input_tokens": 100, "output_tokens": 10}
CONTEXT_IS_FULL = "prompt is too long: 250000 tokens > 200000 maximum"


class Model(ThreadingHTTPServer):
    """A script has turns for "main", and for each word that marks a subagent's prompt.

    A turn is a reply, or a list of tool calls that are made at once, each a name and its arguments.
    The turn CONTEXT_IS_FULL is the API's refusal of a long request, at which the agent compacts.
    A turn with "if shown", "then" and "else" depends on whether the request holds those words.
    Our judge's prompts are answered from the turns for "judge". A model whose name holds one of
    the words under "unserved" is not found. Every path is served, so each can stand for a provider.
    """

    def __init__(self, script):
        super().__init__(("127.0.0.1", PORT), Handler)
        self.unserved = script.pop("unserved", [])
        self.script = script
        self.lock = threading.Lock()
        self.requests = []

    def answer(self, body, path):
        messages = body.get("messages") or body["input"]
        first = json.dumps(messages[:1] if "messages" in body else list(filter(is_task, messages)))
        last = json.dumps(messages[-2:])
        subagents = [word for word in self.script if word not in ("main", "judge")]
        speaker = next((word for word in subagents if word in first), "main")
        if ASKS_THE_JUDGE in json.dumps(messages):
            speaker = "judge"
        elif any(words in last for words in ASKS_FOR_A_SUMMARY):
            return f"<summary>Earlier work of {speaker}.</summary>"
        has_tools = body.get("tools") or "input" in body
        if ASKS_FOR_A_TITLE in first or (speaker == "main" and not has_tools):
            return "A title"
        with self.lock:
            self.requests.append({"speaker": speaker, "text": json.dumps(body), "path": path})
            turns = self.script.get(speaker)
            turn = turns.pop(0) if turns else "Done."
        if isinstance(turn, dict):
            return turn["then" if turn["if shown"] in json.dumps(body) else "else"]
        return turn


def is_task(item):
    """In OpenAI's API the first item is the agent's own, and a subagent's task comes later."""
    return item.get("role") == "user" or item.get("type") == "agent_message"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if any(word in body.get("model", "") for word in self.server.unserved):
            error = {"type": "not_found_error", "message": f"model: {body['model']}"}
            refusal = json.dumps({"type": "error", "error": error})
            self.send("application/json", refusal, HTTPStatus.NOT_FOUND)
            return
        if self.path.endswith("/responses"):
            self.stream(response_events(self.server.answer(body, self.path)))
            return
        if "count_tokens" in self.path or "messages" not in body:
            self.send("application/json", json.dumps(USAGE))
            return
        turn = self.server.answer(body, self.path)
        if turn == CONTEXT_IS_FULL:
            refusal = {"type": "error", "error": {"type": "invalid_request_error", "message": turn}}
            self.send("application/json", json.dumps(refusal), HTTPStatus.BAD_REQUEST)
        elif body.get("stream"):
            self.stream(events(turn, body["model"]))
        else:
            self.send("application/json", json.dumps(message(turn, body["model"])))

    def stream(self, events):
        lines = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]
        self.send("text/event-stream", "".join(lines))

    def send(self, kind, text, status=HTTPStatus.OK):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def message(turn, model):
    if isinstance(turn, str):
        content = [{"type": "text", "text": turn}]
    else:
        content = [
            {
                "type": "tool_use",
                "id": f"toolu_{uuid.uuid4().hex[:20]}",
                "name": tool,
                "input": arguments,
            }
            for tool, arguments in turn
        ]
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "end_turn" if isinstance(turn, str) else "tool_use",
        "usage": USAGE,
    }


def events(turn, model):
    whole = message(turn, model)
    yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            start = block | {"text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            start = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": USAGE}
    yield {"type": "message_stop"}


def response_events(turn):
    """In OpenAI's Responses API. A tool whose arguments are text is a freeform one."""
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    if isinstance(turn, str):
        content = [{"type": "output_text", "text": turn}]
        items = [{"type": "message", "role": "assistant", "content": content}]
    else:
        items = [response_call(tool, arguments) for tool, arguments in turn]
    for item in items:
        yield {"type": "response.output_item.done", "item": item}
    usage = USAGE | {"total_tokens": sum(USAGE.values())}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def response_call(tool, arguments):
    namespace, _, name = tool.rpartition(".")
    call = {"call_id": f"call_{uuid.uuid4().hex[:20]}", "name": name}
    if namespace:
        call["namespace"] = namespace
    if isinstance(arguments, str):
        return call | {"type": "custom_tool_call", "input": arguments}
    return call | {"type": "function_call", "arguments": json.dumps(arguments)}


def has_work_in_the_background():
    """Whether a detached process of ours still runs in this namespace."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_here = (process / "ns/net").readlink() == Path("/proc/self/ns/net").readlink()
            if is_here and b"--background" in (process / "cmdline").read_bytes():
                return True
    return False


def main():
    command, script, stdin = json.load(sys.stdin)
    fcntl.ioctl(socket.socket(), SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))
    model = Model(script)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    done = subprocess.run(
        command,
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=AGENT_SECONDS,
    )
    deadline = time.monotonic() + AGENT_SECONDS
    while has_work_in_the_background() and time.monotonic() < deadline:
        time.sleep(0.05)
    print(json.dumps({"requests": model.requests, "output": done.stdout, "code": done.returncode}))


if __name__ == "__main__":
    main()
