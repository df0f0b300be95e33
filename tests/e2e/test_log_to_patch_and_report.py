from tests.support_log import support_prompt, write_support_log


def test_a_log_leads_to_a_patched_template_and_a_report_with_only_a_mouse(desktop, tmp_path, monkeypatch):
    (folder := tmp_path / "program").mkdir()
    (template := folder / "support.j2").write_text(support_prompt("{{ name }}", "{{ documents }}"))
    monkeypatch.chdir(folder)
    desktop.start(files=[write_support_log(tmp_path / "monday.jsonl")])
    desktop.click("Open in Design")
    desktop.wait_for(lambda shown: shown["view"] == "design" and shown["settled"])
    for caption in ("Find the lines in your program's folder…", "&Choose", "support.j2:5"):
        desktop.click(caption)
    desktop.wait_for(lambda shown: shown["title"] == "support.j2" and shown["settled"])
    for caption in ("Preview the change…", "Apply", "Apply to file…", "Write the file", "Close"):
        desktop.click(caption)
    assert template.read_text().index("# Tone") < template.read_text().index("{{ name }}")

    for caption in ("Report…", "Before my changes", "Leave prompt text out", "&Save"):
        desktop.click(caption)
    desktop.wait_for(lambda shown: (folder / "support-report.html").exists())
    report = (folder / "support-report.html").read_text(encoding="utf-8")
    assert "support.j2:5" in report
    assert "Okafor" not in report
