"""GitHub's OpenAPI description: it routes requests, checks them, and fills out replies."""

import json
import re
from functools import cache
from urllib.parse import unquote

from jsonschema import Draft4Validator

from tests.rig import needs

_BLANK = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


class Operation:
    def __init__(self, described):
        self.name = described["operationId"].split("/")[1].replace("-", "_")
        self.method = described["method"]
        self._described = described
        # The two ends of a comparison are the only parameters that may hold a slash.
        pattern = re.escape(described["path"]).replace(r"\{", "{").replace(r"\}", "}")
        pattern = re.sub(r"{(base|head)}", r"(?P<\1>.+)", pattern)
        self._pattern = re.compile(re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", pattern))
        self._valid = set()

    def match(self, method, path):
        found = self._pattern.fullmatch(path) if method == self.method else None
        return found and {name: unquote(value) for name, value in found.groupdict().items()}

    def request_faults(self, parameters, body):
        schemas = {known["name"]: known["schema"] for known in self._described["parameters"]}
        for name, text in parameters.items():
            if name not in schemas:
                yield f"{self.name} takes no {name}"
                continue
            is_text = schemas[name].get("type") == "string"
            yield from self._faults(schemas[name], text if is_text else json.loads(text))
        if "requestBody" in self._described:
            yield from self._faults(_schema(self._described["requestBody"]), body)

    def complete(self, status, body):
        """`body`, with a blank for each required field that it leaves out."""
        schema = _schema(self._described["responses"].get(str(status), {}))
        return _complete(schema, body) if schema else body

    def reply_faults(self, status, body):
        """The description leaves out most refusals, so only a success must be listed in it."""
        reply = self._described["responses"].get(str(status))
        if reply is None and status < 400:
            yield f"{self.name} never answers {status}"
        elif reply and (schema := _schema(reply)):
            many = schema.get("type") == "array" and isinstance(body, list)
            for value in body if many else [body]:
                yield from self._faults(schema["items"] if many else schema, value)

    def _faults(self, schema, value):
        key = id(schema), json.dumps(value)
        if key in self._valid:
            return []
        errors = Draft4Validator(schema).iter_errors(value)
        faults = [f"{self.name}: {error.json_path}: {error.message[:200]}" for error in errors]
        if not faults:
            self._valid.add(key)
        return faults


@cache
def operations():
    described = json.loads((needs.rig("github") / "openapi.json").read_text())
    return [Operation(operation) for operation in described.values()]


def _schema(holder):
    return holder.get("content", {}).get("application/json", {}).get("schema")


def _complete(schema, value):
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        if value is None and choices[0] == {"type": "null"}:
            return None
        return _complete(next(one for one in choices if one != {"type": "null"}), value)
    if schema.get("type") == "object":
        value, known = value or {}, schema.get("properties", {})
        names = [*value, *schema.get("required", [])]
        return {name: _complete(known.get(name, {}), value.get(name)) for name in names}
    if isinstance(value, list):
        return [_complete(schema.get("items", {}), item) for item in value]
    if value is not None:
        return value
    if schema.get("format") == "date-time":
        return "2026-01-01T00:00:00Z"
    return schema["enum"][0] if "enum" in schema else _BLANK.get(schema.get("type"))
