import hashlib
import json

from workbench.cache import vocabulary
from workbench.cli.app import main


def test_it_is_fetched_only_on_request(tmp_path, monkeypatch, capsys):
    served = tmp_path / "served"
    served.write_bytes(b"words")
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(vocabulary, "URL", served.as_uri())
    monkeypatch.setattr(vocabulary, "SHA256", hashlib.sha256(b"words").hexdigest())
    for arguments, available in (([], False), (["--fetch"], True)):
        assert main(["vocabulary", "--json", *arguments]) == 0
        assert json.loads(capsys.readouterr().out)["available"] is available
