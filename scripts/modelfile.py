"""Writes an Ollama Modelfile from a model's own chat template.

Ollama takes Go templates, and the hub has Jinja ones. So the Jinja template is rendered
with Go's actions in place of the texts, which keeps the wording that the model was trained on.
"""

import datetime
import json
import re
from typing import Any

import jinja2.sandbox

# A template that tells today's date would make each day's answers differ.
DATE = datetime.date(2026, 1, 1)
TOOL = (
    '{"type": "function", "function": {"name": "{{ $t.Function.Name }}", '
    '"description": {{ printf "%q" $t.Function.Description }}, "parameters": {{ json $t.Function.Parameters }}}}'
)
# For a model whose template knows no tools.
TOOLS_PROMPT = """{{ .System }}
Your tools:
{{ range .Tools }}{{ . }}
{{ end }}To use one, reply with <tool_call>{"name": NAME, "arguments": OBJECT}</tool_call>."""


class Template:
    def __init__(self, source: str) -> None:
        # These tags only mark what a model is trained on.
        source = re.sub(r"{% (end)?generation %}", "{# #}", source)
        environment = jinja2.sandbox.ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        environment.filters["tojson"] = lambda value, **_: json.dumps(value)
        self.jinja = environment.from_string(source, {"strftime_now": DATE.strftime, "enable_thinking": False})

    def render(self, *turns: tuple[str, str], **options: Any) -> str:
        return self.jinja.render(messages=[{"role": role, "content": text} for role, text in turns], **options)

    def after_user(self, *turns: tuple[str, str], **options: Any) -> str:
        return self.render(("user", "?"), *turns, **options).removeprefix(self.render(("user", "?")))

    def head(self, system: str | None, **options: Any) -> str:
        """Returns what comes before the first user turn."""
        turns = [("system", system)] if system else []
        return self.render(*turns, ("user", "?"), **options).removesuffix(self.after_user(("user", "?")))

    def head_with_tools(self, system: str | None) -> str:
        tool = {"type": "function", "function": {"name": "?", "description": "?", "parameters": {}}}
        head = self.head(system, tools=[tool, tool])
        for spelled in (str(tool), json.dumps(tool)):
            if spelled in head:
                before, between, after = head.split(spelled)
                each = "{{ range $i, $t := .Tools }}" + either("$i", between) + TOOL + "{{ end }}"
                return before + each + after
        return self.head(TOOLS_PROMPT)


def either(condition: str, then: str, otherwise: str = "") -> str:
    return f"{{{{ if {condition} }}}}{then}{{{{ else }}}}{otherwise}{{{{ end }}}}"


def modelfile(weights: str, source: str, call_start: str, call_end: str) -> str:
    template = Template(source)
    head = either(
        ".Tools",
        either(".System", template.head_with_tools("{{ .System }}"), template.head_with_tools(None)),
        either(".System", template.head("{{ .System }}"), template.head(None)),
    )
    opening = template.after_user(add_generation_prompt=True)
    closing = template.after_user(("assistant", "?")).partition("?")[2]
    call = '{"name": "{{ .Function.Name }}", "arguments": {{ json .Function.Arguments }}}'
    calls = f"{{{{ if .ToolCalls }}}}{{{{ range .ToolCalls }}}}{call_start}{call}{call_end}{{{{ end }}}}{{{{ end }}}}"
    # A last turn of the assistant's stays open, for the model to go on from.
    assistant = opening + "{{ .Content }}" + calls + either("$last", "", closing)
    other = either(
        'eq .Role "user"',
        template.after_user(("user", "{{ .Content }}")),
        either('eq .Role "tool"', template.after_user(("tool", "{{ .Content }}"))),
    )
    turn = either('eq .Role "assistant"', assistant, other + either("$last", opening))
    turns = "{{ range $i, $_ := .Messages }}{{ $last := eq (len (slice $.Messages $i)) 1 }}" + turn + "{{ end }}"
    return f'FROM {weights}\nTEMPLATE """{head}{turns}"""\n'
