"""Checks JSON on stdin against an OpenAPI description.

Usage: conforms.py DESCRIPTION PATH request|response
A response may have no key that the description lacks.
"""

import json
import sys

import jsonschema


def closed(schema: dict) -> dict:
    if "properties" in schema:
        schema.setdefault("additionalProperties", False)
    return schema


with open(sys.argv[1], encoding="utf-8") as file:
    description = json.load(file, object_hook=closed)
(operation,) = description["paths"][sys.argv[2]].values()
part = operation["requestBody"] if sys.argv[3] == "request" else operation["responses"]["200"]
root = {**part["content"]["application/json"]["schema"], "components": description["components"]}
jsonschema.validate(json.load(sys.stdin), root, jsonschema.Draft202012Validator)
