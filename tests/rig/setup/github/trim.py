"""Prints the part of GitHub's OpenAPI description that the stand-in needs, as JSON Schema."""

import json
import sys
import tarfile

OPERATIONS = {
    "actions/download-artifact",
    "actions/get-workflow-run",
    "actions/list-artifacts-for-repo",
    "actions/list-workflow-run-artifacts",
    "actions/list-workflow-runs-for-repo",
    "issues/create-comment",
    "issues/delete-comment",
    "issues/list-comments",
    "issues/list-events",
    "issues/update-comment",
    "issues/create",
    "issues/list-for-repo",
    "pulls/get",
    "pulls/list",
    "repos/compare-commits",
    "repos/create-commit-comment",
    "repos/create-commit-status",
    "repos/get-commit",
    "repos/list-comments-for-commit",
    "repos/list-commit-statuses-for-ref",
    "repos/list-commits",
    "repos/list-pull-requests-associated-with-commit",
}


def read(archive):
    with tarfile.open(archive, "r|gz") as members:
        for member in members:
            if member.name == "package/generated/api.github.com.json":
                return json.load(members.extractfile(member))
    sys.exit("the package has no api.github.com.json")


def inline(node, spec):
    """Resolve references, drop examples, and spell `nullable` as JSON Schema does."""
    if isinstance(node, list):
        return [inline(item, spec) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        return inline(spec["components"][kind][name], spec)
    kept = {key: inline(node[key], spec) for key in node if key not in ("example", "examples")}
    return {"anyOf": [{"type": "null"}, kept]} if kept.pop("nullable", False) else kept


def main():
    spec = read(sys.argv[1])
    operations = {
        operation["operationId"]: {"method": method.upper(), "path": path} | inline(operation, spec)
        for path, methods in spec["paths"].items()
        for method, operation in methods.items()
        if operation["operationId"] in OPERATIONS
    }
    if missing := OPERATIONS - set(operations):
        sys.exit(f"the description has no {sorted(missing)}")
    json.dump(operations, sys.stdout)


if __name__ == "__main__":
    main()
