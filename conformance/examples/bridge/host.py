"""A host in another language, on `bettershell bridge`. It needs only Python's standard library."""

import itertools
import json
import os
import subprocess


class Bridge:
    """Makes one request at a time, and keeps the notices that are pushed meanwhile."""

    def __init__(self, process):
        self.process = process
        self.ids = itertools.count(1)
        self.notices = []

    def request(self, method, **params):
        request_id = next(self.ids)
        line = json.dumps({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        print(line, file=self.process.stdin, flush=True)
        while (message := self.receive()).get("id") != request_id:
            pass
        if "error" in message:
            raise RuntimeError(message["error"]["message"])
        return message["result"]

    def receive(self):
        line = self.process.stdout.readline()
        if not line:
            raise EOFError("the bridge has exited")
        message = json.loads(line)
        if message.get("method") == "notice":
            self.notices.append(message["params"]["notice"])
        return message

    def next_notice(self):
        while not self.notices:
            self.receive()
        return self.notices.pop(0)

    def call(self, tool, **arguments):
        """Returns what a model would be given. "unconfined" says that the user has agreed already."""
        answer = self.request(
            "call", owner="agent-1", workspace=os.getcwd(), permission="unconfined", tool=tool, arguments=arguments
        )
        if "approval" in answer:
            raise PermissionError("the settings ask for approval:\n" + answer["approval"]["prompt"])
        return answer.get("result") or {"error": answer["error"]}


def main():
    # Leaving the block closes the bridge's stdin, which ends every session and command.
    with subprocess.Popen(["bettershell", "bridge"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        bridge = Bridge(process)
        print("tools:", *(tool["name"] for tool in bridge.request("configure")["tools"]))

        bridge.call("shell_session", operation="create", session_name="work")
        bridge.call("shell_execute", session_name="work", command="greeting=hello")
        print("output:", bridge.call("shell_execute", session_name="work", command="echo $greeting")["output"], end="")
        print("error:", bridge.call("shell_execute", session_name="other", command="true")["error"]["code"])

        bridge.call("shell_execute", command="sleep 600", run_mode="background", max_runtime_ms=500)
        print("notice:", bridge.next_notice()["termination_reason"])


if __name__ == "__main__":
    main()
