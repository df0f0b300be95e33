"""Each test has a process of its own, because the quick import changes genai-prices for the whole of one."""

import json
import subprocess
import sys

from workbench.cache import price_data

START = "import sys; from workbench.cache import price_data, quick_prices\n"
MODEL = {"id": "m", "match": {"or": [{"equals": "m"}]}, "prices": {"input_mtok": 7}}
LIST = json.dumps([{"id": "openai", "name": "OpenAI", "api_pattern": "https://api.openai.com", "models": [MODEL]}])


def printed(code):
    return subprocess.run([sys.executable, "-c", START + code], capture_output=True, text=True, check=True).stdout


def test_the_list_is_the_same_as_with_pydantic():
    quick = printed("quick_prices.prepare(); print(ascii(price_data.snapshot().providers), 'pydantic' in sys.modules)")
    is_same = quick == f"{price_data.snapshot().providers!a} False\n"
    assert is_same


def test_a_downloaded_list_is_still_checked_and_read():
    found = f"price_data.parse({LIST!r}).find_provider_model('m', None, 'openai', None)[1]"
    assert printed(f"quick_prices.prepare(); price_data.snapshot(); print({found}.prices.input_mtok)") == "7\n"


def test_a_version_that_needs_more_of_pydantic_gets_it():
    code = "quick_prices._PYDANTIC_NAMES = (); quick_prices.prepare(); import genai_prices, pydantic\n"
    assert (
        printed(code + "print(genai_prices.types.pydantic is pydantic, callable(genai_prices.calc_price))")
        == "True True\n"
    )
