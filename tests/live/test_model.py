import httpx2


def test_the_converted_model_answers_sensibly(llama):
    question = {"role": "user", "content": "What is the capital of France?"}
    body = {"messages": [question], "temperature": 0, "max_tokens": 12}
    reply = httpx2.post(f"{llama}/v1/chat/completions", json=body, timeout=120, trust_env=False).json()
    assert "Paris" in reply["choices"][0]["message"]["content"]
