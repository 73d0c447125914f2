"""Usage: python generate_types.py http://127.0.0.1:4983/api/openapi.json

Writes src/cuecard/types.py from a server's OpenAPI document. A test fails when the two differ.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any
from urllib.request import urlopen

Schema = dict[str, Any]

SCALARS = {"string": "str", "number": "float", "integer": "int", "boolean": "bool", "null": "None"}
HEAD = '''"""The API's types. generate_types.py writes them from the OpenAPI document: run it instead of editing."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field


class Reply(BaseModel):
    """It also keeps the fields that are not listed, such as what a provider needs back on a message's next turn."""

    model_config = ConfigDict(extra="allow", validate_by_name=True, protected_namespaces=())
'''


class Writer:
    """Collects classes, each after those that it uses."""

    def __init__(self, document: Schema) -> None:
        self.schemas: dict[str, Schema] = document["components"]["schemas"]
        self.classes: dict[str, str] = {}

    def type_of(self, schema: Schema, name: str | None) -> str:
        """An object in a reply becomes a class of this name. One in a request, with no name, is a mapping."""
        if "$ref" in schema:
            named = schema["$ref"].rpartition("/")[2]
            return self.type_of(self.schemas[named], name and named)
        if "anyOf" in schema:
            return " | ".join(self.type_of(option, name) for option in schema["anyOf"])
        if "enum" in schema or "const" in schema:
            return f"Literal{json.dumps(schema.get('enum') or [schema['const']])}"
        match schema.get("type"):
            case list(kinds):
                return " | ".join(self.type_of({**schema, "type": kind}, name) for kind in kinds)
            case "array":
                item = self.type_of(schema.get("items", {}), name and f"{name}Item")
                return f"list[{item}]" if name else f"Sequence[{item}]"
            case "object" if name and schema.get("properties"):
                return self.add_reply(name, schema)
            case "object":
                return "dict[str, Any]" if name else "Mapping[str, Any]"
            case kind:
                return SCALARS[kind] if kind else "Any"

    def add_reply(self, name: str, schema: Schema) -> str:
        fields = []
        for key, field in schema["properties"].items():
            hint = self.type_of(field, name + key[0].upper() + key[1:])
            # Pydantic's models have a method named json.
            attribute = "json_" if key == "json" else snake_case(key)
            optional = key not in schema.get("required", [])
            if optional and hint != "Any" and not hint.endswith("None"):
                hint += " | None"
            default = " = None" if optional else ""
            if attribute != key:
                default = f' = Field({"default=None, " if optional else ""}alias="{key}")'
            fields.append(f"{attribute}: {hint}{default}")
        return self.add_class(name, "Reply", schema.get("description"), fields)

    def add_options(self, name: str, schema: Schema, without: set[str]) -> None:
        fields = []
        for key, field in schema["properties"].items():
            if key not in without:
                hint = self.type_of(field, None)
                fields.append(f"{snake_case(key)}: {hint}{'' if hint == 'Any' else ' | None'}")
                fields += [f'"""{field["description"]}"""'] if "description" in field else []
        self.add_class(name, "TypedDict, total=False", None, fields)

    def add_class(self, name: str, base: str, description: str | None, lines: list[str]) -> str:
        docstring = f'    """{description}"""\n\n' if description else ""
        self.classes[name] = f"class {name}({base}):\n{docstring}" + "".join(f"    {line}\n" for line in lines)
        return name


def snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def generate(document: Schema) -> str:
    writer = Writer(document)

    def body(path: str) -> Schema:
        return document["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]

    writer.add_options("CallOptions", body("/api/run"), without={"input", "output", "refined"})
    writer.add_options("Feedback", body("/api/feedback"), without=set())
    for path in ["/api/render", "/api/run", "/api/run/stream"]:
        [content] = document["paths"][path]["post"]["responses"]["200"]["content"].values()
        for schema in content["schema"].get("anyOf", [content["schema"]]):
            if "$ref" in schema:
                writer.type_of(schema, "Reply")
    writer.type_of(writer.schemas["Failure"], "Failure")
    return "\n\n".join([HEAD, *writer.classes.values()])


if __name__ == "__main__":
    with urlopen(sys.argv[1]) as response:
        (Path(__file__).parent / "src/cuecard/types.py").write_text(generate(json.load(response)), encoding="utf-8")
