"""Reads the prompts in templates and source code, and writes edits back in each file's own spelling."""

PYTHON = ("py", "pyw")
JAVASCRIPT = ("js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx")
YAML = ("yaml", "yml")
JINJA = ("j2", "jinja", "jinja2", "njk")
HANDLEBARS = ("hbs", "handlebars", "mustache")
WITH_ROLES = ("prompty", "prompt")
SUFFIXES = (*PYTHON, *JAVASCRIPT, *YAML, *JINJA, *HANDLEBARS, *WITH_ROLES)
"""A file with one of these suffixes is a template or source code, unless all that it holds is a request."""
TEXTS = ("md", "txt", "json")
"""A program's prompt may also stand in a file with one of these."""
WITHOUT_READER = (
    *("toml", "ini", "go", "rb", "java", "kt", "scala", "cs", "rs", "swift", "php", "dart"),
    *("c", "cc", "cpp", "ex", "exs", "lua", "vue", "svelte"),
)
"""The strings of these languages are not read. Taken for one text, such a file would be broken by a patch."""
