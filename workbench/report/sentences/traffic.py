"""The sentences that say what a log's totals leave out."""

from workbench.report.sentences import Sentences
from workbench.traffic.summary import TotalsNote

SENTENCES: Sentences = {
    TotalsNote.BROKE_OFF: "The total is incomplete: {calls:plural call} broke off before the final counts came.",
    TotalsNote.ALL_PREDICTED: "The log has no token counts from the provider, so every figure is a prediction.",
    TotalsNote.NO_USAGE: "Not in the totals: {calls:plural call} with no usage.",
    TotalsNote.NO_READS: "Not in the hit rate: {calls:plural call} whose usage does not say what was read.",
    TotalsNote.NO_INPUT: "Not in the hit rate or the cost: {calls:plural call} whose usage has no input count.",
    TotalsNote.NO_OUTPUT: "Not in the cost: the replies to {calls:plural call} whose usage has no output count.",
    TotalsNote.NO_REQUEST: "No cause can be given for {calls:plural call} whose request is not in the log.",
    TotalsNote.FAILED: "{calls:plural call} failed and cached nothing.",
    TotalsNote.NO_PRICE: lambda names: f"No price is known for: {', '.join(name or 'no model' for name in names)}.",
    TotalsNote.NO_FEE: lambda names: f"The total is incomplete: no fee is known for {', '.join(names)}.",
    TotalsNote.UNKNOWN_MODEL: lambda names: (
        f"Not a known model, so the rules of its family are used: {', '.join(names)}."
    ),
    TotalsNote.UNKNOWN_HOST: lambda names: (
        f"The host of {', '.join(name or 'a call' for name in names)} is not known, so its rules are assumed. "
        "Choose its provider, or add it to your own rules."
    ),
}
