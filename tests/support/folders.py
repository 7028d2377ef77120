"""Chat folders on real daemons."""

from pathlib import Path


def folder_of(node, chat):
    return Path(node.http().get(f"/chats/{chat}").json()["folder"])


def tree(folder):
    files = (each for each in folder.rglob("*") if each.is_file() and not each.is_symlink())
    return {str(each.relative_to(folder)): each.read_bytes() for each in files}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


SHELL = """[[turn]]\nsteps = [{ run = 'eval "$prompt"' }, { say = "$output" }]\n"""


def shell_chat(node, **options):
    """A chat that runs each message as a command in its folder. The scenario travels with it."""
    body = {"provider": "script", "model": "shell.toml", "title": "Shell", **options}
    chat = node.http().post("/chats", json=body).raise_for_status().json()
    write(Path(chat["folder"]), {"shell.toml": SHELL})
    return chat["id"]


def sync(node):
    node.http().post("/cluster/sync", json={}).raise_for_status()
