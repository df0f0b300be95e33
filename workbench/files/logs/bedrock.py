"""Reads Bedrock's model invocation logs, from S3 or exported from CloudWatch."""

from dataclasses import replace
from urllib.parse import quote

from workbench.core.call import Call
from workbench.core.tree import Json, JsonObject
from workbench.core.usage import Usage
from workbench.files.logs.reader import Reader
from workbench.files.logs.values import count_at, parsed, reply_of, text_at, time_at, usage_beside_cache, value_at

_SCHEMA = "ModelInvocationLog"
_INPUT_COUNTS = ("input.inputTokenCount", "input.cacheReadInputTokenCount", "input.cacheWriteInputTokenCount")
_OUTPUT_COUNT = "output.outputTokenCount"
_FAILED = 400


class BedrockReader(Reader):
    label = "Bedrock invocation log"

    def claims(self, record: JsonObject) -> bool:
        return record.get("schemaType") == _SCHEMA or _SCHEMA in text_at(record, "@message")

    def read(self, record: JsonObject) -> None:
        logged = parsed(record.get("@message", record))
        if not isinstance(logged, dict):
            self.calls.report_problem("the record in @message is cut off")
            return
        model, region = text_at(logged, "modelId"), text_at(logged, "region")
        if "embed" in model:
            return
        route = "converse" if text_at(logged, "operation").startswith("Converse") else "invoke"
        path = quote(model, safe="", errors="replace")
        url = f"https://bedrock-runtime.{region or 'us-east-1'}.amazonaws.com/model/{path}/{route}"
        call = Call(
            request=self.calls.request(value_at(logged, "input.inputBodyJson"), url),
            observed=_usage(logged),
            time=time_at(logged, "timestamp"),
            status=_FAILED if logged.get("errorCode") else None,
            scope=" ".join(filter(None, (text_at(logged, "accountId"), region))),
            model=model,
            provider="bedrock",
        )
        counts = {name: value_at(logged, name) for name in (*_INPUT_COUNTS, _OUTPUT_COUNT)}
        usage = call.observed and replace(call.observed, raw={**counts, "usage": call.observed.raw})
        self.calls.check_counts(counts, usage)
        self.calls.put((self, text_at(logged, "requestId") or object(), call.time), call)


def _usage(logged: Json) -> Usage | None:
    """Fills in the log's counts from the reply, because they may lack the cache's and never give a write's lifetime."""
    replied = reply_of(value_at(logged, "output.outputBodyJson")).usage
    usage = usage_beside_cache(logged, *_INPUT_COUNTS, _OUTPUT_COUNT)
    if replied and (usage is None or (usage.read is None and usage.write is None)):
        return replace(replied, output=count_at(logged, _OUTPUT_COUNT)) if replied.output is None else replied
    return replace(usage, write_long=replied.write_long) if usage and replied else usage
