"""These words mark an example. They stand apart from the parser, so that looking for them does not load it."""

from workbench.core.patterns import compiled

EXAMPLE = compiled(r"(?i)(?:(?:for|good|bad)[ _-])?examples?(?![a-z])|예시|예제|(?:入力|出力|回答)?例(?![外え])|示例")
SPEAKER = compiled(
    r"(?i)q|a|question|answer|input|output|user|human|assistant|ai|질문|답변|입력|출력|質問|回答|入力|出力|问题?|答案?|输入|输出"
)
