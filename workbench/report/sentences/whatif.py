"""The words that describe a workload, and the notes on its replay."""

from workbench.core.figures import plural
from workbench.report.sentences import Sentences
from workbench.report.workload import in_conversations
from workbench.whatif.calls import WhatIfRemark

SENTENCES: Sentences = {
    WhatIfRemark.LOG: "{calls:plural call} of the log",
    WhatIfRemark.STEADY: "{repeats:plural call}, one every {every:duration}",
    WhatIfRemark.BURSTS: (
        "{repeats:plural burst} of {burst:,} calls {spacing:duration} apart, one every {every:duration}"
    ),
    WhatIfRemark.DESCRIBED: lambda calls, users, turns: (
        f"{calls:,.0f} calls a day from {plural(users, 'user')}{in_conversations(turns)}"
    ),
    WhatIfRemark.EXTRAPOLATED: "The month is extrapolated from {seconds:duration} of log, at the same pace.",
    WhatIfRemark.FIRST_CALLS: "the first {calls:,} of {whole}",
    WhatIfRemark.NOT_REPLAYABLE: (
        "Left out: {calls:plural call} that failed, ran in a batch, or whose whole request is not logged."
    ),
    WhatIfRemark.UNPRICED: "Left out: {calls:plural call} with no known price.",
    WhatIfRemark.NO_TIMES: "The log has no times, so the cache never expires.",
    WhatIfRemark.ALREADY_WARM: (
        "{calls:plural call} read text that was cached outside this log. Every scenario keeps those reads."
    ),
    WhatIfRemark.NO_REPLIES: "The cost leaves out the model's replies.",
    WhatIfRemark.GROWS: "Each call adds a turn like the last, and a conversation ends after {turns} turns at most.",
    WhatIfRemark.UNKNOWN_MODEL: lambda model: (
        f"{model or 'A call with no model'} is not a known model, so it is simulated like others of its family."
    ),
    WhatIfRemark.REJECTED: "the provider would refuse this request. {reason:capitalised}",
    WhatIfRemark.REFUSED: "{reason:capitalised}",
    WhatIfRemark.LEFT_UNCHANGED: "{calls:plural call} stayed unchanged: {reason}.",
    WhatIfRemark.NOTHING_TO_PRUNE: "No call after an expiry holds an old image or a long tool result",
    WhatIfRemark.TOO_MANY_BEATS: "It would take over {most:,} heartbeats",
}
