from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tools import ToolError, call_raw, close, everything, memory

memory.create_entities(entities=[{"name": "Ada\u2028é😀", "entityType": "person", "observations": []}])
graph = memory.read_graph()
print(str([entity["name"] for entity in graph["entities"]] == ["Ada\u2028é😀"]).lower())
with ThreadPoolExecutor() as pool:
    print("|".join(pool.map(lambda a: everything.get_sum(a=a), [1, 2])))
print(call_raw("everything-get-sum", {"a": 1, "b": 7})["content"][0]["text"])
close()
for tool in ["memory-delete_entities", "everything-echo", "everything-get-env"]:
    try:
        print(call_raw(tool, {"entityNames": [], "message": "hi"})["content"][0]["text"])
    except ToolError as error:
        print("true", error)
wrong: Any = "x"
try:
    everything.get_sum(a=wrong)
except ToolError as error:
    print("ToolError", error.tool)


def wrong_calls() -> None:
    """mypy --strict fails if one of these is accepted."""
    everything.get_sum(a=1, b=2)  # type: ignore[call-arg]
    everything.get_sum()  # type: ignore[call-arg]
    graph["people"]  # type: ignore[typeddict-item]
