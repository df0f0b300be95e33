"""Reads the usage that OpenRouter and the Anthropic Console export as CSV."""

import re
from dataclasses import replace
from datetime import UTC

from workbench.core.call import Call
from workbench.core.tree import JsonObject
from workbench.core.usage import Usage
from workbench.dialects.usage import tier_name
from workbench.files.logs.reader import Reader
from workbench.files.logs.tables import date_fault
from workbench.files.logs.values import count_at, number_at, text_at, time_at

_LONG_CONTEXT = 200_001


class OpenRouterExportReader(Reader):
    label = "OpenRouter activity"
    limits = "OpenRouter's export holds no requests and does not count writes, so its calls have totals and no causes."

    def claims(self, record: JsonObject) -> bool:
        return "tokens_prompt" in record and ("model_permaslug" in record or "generation_id" in record)

    def read(self, record: JsonObject) -> None:
        bill, wait = number_at(record, "cost_total"), count_at(record, "time_to_first_token_ms")
        whole, read, output = (count_at(record, f"tokens_{name}") for name in ("prompt", "cached", "completion"))
        usage = Usage(
            whole,
            read,
            None,
            output,
            bill=bill if bill is None else bill + (number_at(record, "byok_usage_inference") or 0),
        )
        name = text_at(record, "generation_id")
        # An id holds the call's time in seconds, which survives whatever a spreadsheet does to dates.
        stamp = re.match(r"gen-(\d{10})-", name)
        call = Call(
            observed=usage if whole else None,
            time=time_at({**record, "stamp": stamp and stamp[1]}, "created_at", "stamp", zone=UTC),
            model=text_at(record, "model_permaslug", "model"),
            provider="openrouter",
            response_id=name,
            first_token=wait / 1000 if wait and text_at(record, "streamed").lower() != "false" else None,
            upstream=text_at(record, "provider_name"),
        )
        if call.time is None and record.get("created_at"):
            self.calls.report_problem(date_fault(record["created_at"]))
        else:
            self.calls.put((self, name or object(), call.time), call)


class AnthropicExportReader(Reader):
    label = "Anthropic Console usage"
    limits = "Each row of the Anthropic Console's export adds up many calls, and is counted here as one."

    def claims(self, record: JsonObject) -> bool:
        return "usage_input_tokens_no_cache" in record

    def read(self, record: JsonObject) -> None:
        kinds = ("no_cache", "cache_read", "cache_write_5m", "cache_write_1h", "cache_write")
        counts = {kind: count_at(record, name) for kind in kinds if (name := f"usage_input_tokens_{kind}") in record}
        write = _sum([count for kind, count in counts.items() if "write" in kind])
        output, searches = count_at(record, "usage_output_tokens"), count_at(record, "web_search_count")
        usage = Usage(
            _sum([*counts.values()]), counts.get("cache_read"), write, output, counts.get("cache_write_1h", 0)
        )
        usage = replace(
            usage,
            tier=tier_name(text_at(record, "usage_type") or None),
            raw={key: text_at(record, key) for key in ("speed", "inference_geo")},
            tool_uses={"web_search": searches} if searches else {},
            prompt_size=_LONG_CONTEXT if re.search(">|1M", text_at(record, "context_window"), re.IGNORECASE) else 0,
        )
        time, model = time_at(record, "usage_date_utc", zone=UTC), text_at(record, "model_version", "model")
        if time is None and record.get("usage_date_utc"):
            self.calls.report_problem(date_fault(record["usage_date_utc"]))
        else:
            call = Call(observed=usage, time=time, model=model, provider="anthropic")
            self.calls.add(call)


def _sum(cells: list[int | None]) -> int | None:
    """An empty cell is unknown, and so is any sum that it is part of."""
    return None if None in cells else sum(filter(None, cells))
