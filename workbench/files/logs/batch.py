"""Reads the input and result files of OpenAI's and Anthropic's batch APIs, and joins them by `custom_id`."""

from collections import Counter
from dataclasses import replace

from workbench.core.call import Call
from workbench.core.tree import JsonObject, get
from workbench.dialects.reply import read_reply
from workbench.files.logs.reader import Reader
from workbench.files.logs.values import count_at, objects_at, text_at, value_at
from workbench.traffic.context import CallContext

_FAILED = 400


class BatchReader(Reader):
    label = "Batch"
    limits = "The calls of a batch run in any order, so they have no prediction and no cause."

    def start(self) -> None:
        self._seen: Counter[tuple[str, bool]] = Counter()
        self._responses: set[tuple[str, str]] = set()

    def claims(self, record: JsonObject) -> bool:
        return "custom_id" in record or get(record, ("requests", 0, "custom_id")) is not None

    def read(self, record: JsonObject) -> None:
        for item in objects_at(record, "requests") or [record]:
            name, asks = str(item.get("custom_id")), "body" in item or "params" in item
            part = self._asked(item) if asks else self._answered(item)
            if part.response_id:
                if (name, part.response_id) in self._responses:
                    continue
                self._responses.add((name, part.response_id))
            # Another batch may use the same ids: its second request goes with its second result.
            self._seen[name, asks] += 1
            key = (self, name, self._seen[name, asks])
            if held := self.calls.find(key):
                asked, answered = (part, held.call) if asks else (held.call, part)
                self.calls.put(key, replace(answered, request=asked.request), held.context)
            else:
                self.calls.put(key, part, CallContext(batch=True))

    def _asked(self, item: JsonObject) -> Call:
        url = "/v1/messages" if "params" in item else text_at(item, "url")
        return Call(self.calls.request(item.get("params", item.get("body")), url))

    def _answered(self, item: JsonObject) -> Call:
        reply = read_reply(value_at(item, "result.message") or value_at(item, "response.body"))
        self.calls.check_counts(item, reply.usage)
        failed = item.get("error") or text_at(item, "result.type") not in ("succeeded", "")
        return Call(
            observed=replace(reply.usage, tier="batch") if reply.usage else None,
            status=count_at(item, "response.status_code") or (_FAILED if failed else None),
            model=reply.model,
            response_id=reply.id,
        )
