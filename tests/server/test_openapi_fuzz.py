"""schemathesis on schemas/openapi.json, against a scratch daemon."""

import re

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from hive.home import read_token
from tests.support.installs import CHECKOUT

pytestmark = [pytest.mark.full, pytest.mark.isolated, pytest.mark.timeout(600)]

# Writes are named one by one. The rest can stop the daemon, dial, listen, start a program, change
# what it runs, or take a path outside the scratch folder.
FUZZED = re.compile(
    r"GET /v1/(?!files|events|.*/(stream|live|runs/.*)$).*"
    r"|\w+ /v1/(tasks|lanes|shared|progress)(?!.*/(start|run|resume)$).*"
    r"|POST /v1/(notify|inbox|agents/wait|metrics/mcp)"
    r"|POST /v1/projects/.*/(activate|deactivate|prompt|message|claim|release)"
)
EXAMPLES = 30


@pytest.fixture
def things(isolated, repo):
    """Values that name something real, for the fields that would otherwise never find one."""
    repo.hive("settings", "set", "wait.cardMaxSeconds", 1)
    repo.hive("settings", "set", "wait.agentsMaxSeconds", 5)
    http, token = repo.http(), repo.session("Ann")["HIVE_API_TOKEN"]
    repo.hive("settings", "set", "agentApi.devConsole", "on")
    repo.hive("agents", "add", "Bob", "--provider", "script")
    repo.hive("agents", "start", "Bob", "--prompt", "Hello")
    for column in ("todo", "doing", "review"):
        http.post("/tasks", json={"title": column, "column": column, "project": "work"})
    http.put("/shared/file?path=a.md", json={"content": "A note"})
    lane = repo.http(token).post("/lanes", json={"cards": [1, 2]}).json()["lane"]["id"]
    run = repo.http(token).post("/progress", json={"title": "Tests"}).json()["id"]
    return token, {
        "project": ["work"],
        "agent": ["Ann", "Bob"],
        "builder": ["Ann"],
        "reviewer": ["Bob"],
        "number": [1, 2, 3],
        "numbers": [[1], [2, 3]],
        "cards": [[1], [2, 3]],
        "place": [1],
        "lane": [lane],
        "id": [run, "agentApi.port"],
        "name": ["handover"],
        "path": ["a.md"],
        "chat": [repo.hive("chat", "new", "--provider", "script")],
    }


@pytest.mark.parametrize("role", ["user", "agent"])
def test_no_request_gets_a_500_or_a_reply_outside_its_schema(repo, things, role):
    import schemathesis  # It takes seconds to import.

    token, real = things
    token = token if role == "agent" else read_token(repo.home.user_token)
    schema = schemathesis.openapi.from_path(CHECKOUT / "schemas/openapi.json")
    checks = schemathesis.checks
    checks.load_all_checks()
    wanted = checks.CHECKS.get_by_names(
        ["not_a_server_error", "response_schema_conformance", "content_type_conformance"]
    )
    url, succeeded, failures = repo.discovery["url"], set(), []

    def fuzz(operation):
        modes = schemathesis.GenerationMode
        cases = st.one_of(operation.as_strategy(generation_mode=each) for each in modes)

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(cases, st.randoms(use_true_random=True))
        def attempt(case, chance):
            if chance.random() < 0.8:
                _aim(case, real, chance)
            response = case.call(base_url=url, headers={"Authorization": f"Bearer {token}"})
            if response.status_code == 200:
                succeeded.add(operation.label)
            try:
                case.validate_response(response, checks=wanted)
            except BaseExceptionGroup as found:
                failures.append(f"{operation.label}: {found.exceptions[0]}\n{response.text[:300]}")

        attempt()

    for operation in (each.ok() for each in schema.get_all_operations()):
        if FUZZED.fullmatch(operation.label) and role in operation.definition.raw.get(
            "x-roles", [role]
        ):
            fuzz(operation)
    assert not failures, "\n\n".join(failures[:20])
    assert len(succeeded) > 35, "too few requests got past the checks of their fields"


def _aim(case, real, chance):
    for fields in (case.path_parameters, case.query, case.body, case.headers):
        for name in sorted(fields) if hasattr(fields, "keys") else ():
            if name in real:
                fields[name] = chance.choice(real[name])
            elif name.lower() in ("workspace", "x-hive-workspace", "idempotency-key"):
                del fields[name]
