def probe(desktop):
    desktop.click("Probe")
    return desktop.wait_for(lambda shown: shown["view"] == "probe" and len(shown["calls"]) == 2)["calls"]


def dollars(shown):
    return float(shown["cost"].split()[0].lstrip("≈$").replace(",", ""))


def stands_above(shown, first, second):
    return shown["rows"][first][1] < shown["rows"][second][1]


def test_dragging_the_clock_below_the_breakpoint_turns_a_miss_into_a_read(desktop):
    desktop.start()
    desktop.click("Clock in the system prompt")
    before = desktop.wait_for(lambda shown: shown["settled"] and shown["title"].startswith("Clock"))
    assert stands_above(before, "boundary", "Product manual")

    missed = probe(desktop)[1]
    assert missed["write"] > missed["input"] / 2

    desktop.click("tab Design")
    rows = desktop.wait_for(lambda shown: shown["view"] == "design" and shown["settled"])["rows"]
    x, y = rows["breakpoint 2"]
    desktop.drag(rows["Clock"], (x, y + 9))
    after = desktop.wait_for(lambda shown: shown["settled"] and stands_above(shown, "breakpoint 2", "Clock"))
    assert stands_above(after, "Clock", "Messages")
    assert stands_above(after, "breakpoint 2", "boundary")
    assert dollars(after) < dollars(before) / 3

    desktop.click("Probe")
    shown = desktop.wait_for(lambda shown: len(calls := shown.get("calls", [])) == 2 and calls[1] != missed)
    first, second = shown["calls"]
    assert first["read"] == 0
    assert first["write"] == second["read"] > second["input"] * 0.8
    assert second["write"] == 0
