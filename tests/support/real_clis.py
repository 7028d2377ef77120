"""Pointing a node's providers at the scripted model. The real CLIs run only when isolated."""

import json
import os
import socket
import tempfile
from pathlib import Path

import pytest

from tests.support.scripted_model import ScriptedModel

TOOLS = Path(__file__).parents[2] / ".tools" / "bin"
PROGRAMS = {"claude-code": "claude", "codex": "codex", "opencode": "opencode", "copilot": "copilot"}
REAL_CLI = [pytest.mark.full, pytest.mark.isolated]
DUMMY_KEY = "dummy-key-for-the-scripted-model"


def require_isolation():
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "A real agent CLI may run only under tests/isolated."


@pytest.fixture
def isolated():
    require_isolation()


@pytest.fixture
def model():
    with ScriptedModel() as running:
        yield running


def connect(daemon, model, provider):
    """Give a node that has not started yet a provider, with the scripted model behind it."""
    if program := PROGRAMS.get(provider):
        require_isolation()
        assert (TOOLS / program).exists(), "Run tests/install-tools."
        daemon.install(TOOLS / program)
    daemon.env |= _VARIABLES[provider](model.url, Path(daemon.env["HOME"]))
    return daemon


def _claude_code(url, home):
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def _codex(url, home):
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex" / "config.toml").write_text(f"""
model = "scripted"
model_provider = "scripted"
[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
""")
    return {"SCRIPTED_KEY": DUMMY_KEY}


def _opencode(url, home):
    options = {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options}
    priced = {"cost": {"input": 1, "output": 2}, "limit": {"context": 200_000, "output": 8000}}
    config = {
        "model": "scripted/one",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider | {"models": {"one": priced, "two": {}}}},
    }
    off = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    return {f"OPENCODE_DISABLE_{each}": "1" for each in off} | {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config)
    }


def _copilot(url, home):
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
        "COPILOT_MODEL": "scripted",
        # It unpacks 235 MB, so a worker's tests share one copy.
        "COPILOT_CACHE_HOME": f"{tempfile.gettempdir()}/copilot-{os.getpid()}",
    }


def _openrouter(url, home):
    return {"OPENROUTER_BASE_URL": f"{url}/v1", "OPENROUTER_API_KEY": DUMMY_KEY}


_VARIABLES = {
    "claude-code": _claude_code,
    "codex": _codex,
    "opencode": _opencode,
    "copilot": _copilot,
    "openrouter": _openrouter,
}
