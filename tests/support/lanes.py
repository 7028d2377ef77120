"""A repository with a scripted builder and reviewer, for `hive lanes run`."""

# Each step can be played twice, as it is after a crash.
COMMIT = 'git add -A && { git diff --cached --quiet || git commit -qm "Card $card"; }'
BUILDER = f"""
[[turn]]
match = '(?s)card #(?P<card>\\d+).*(failed review|check exited)'
steps = [{{ run = '''echo good > "$card.txt" && {COMMIT}''' }}]

[[turn]]
match = 'card #(?P<card>\\d+): (?P<quality>\\w+)'
steps = [{{ run = '''echo "$quality" > "$card.txt" && {COMMIT}''' }}]
"""
REVIEWER = """
[[turn]]
match = '(?s)card #(?P<card>\\d+).*at commit (?P<commit>\\w+)'
steps = [{ run = '''
if git show "$commit:$card.txt" | grep -q sloppy
then hive tasks review "$card" fail "1. It is sloppy."
else hive tasks review "$card" pass
fi''' }]
"""
AGENTS = ("--builder", "B", "--reviewer", "R")


def staff(node, *titles, builder=BUILDER, reviewer=REVIEWER):
    """A card's title is what the builder first writes into its file."""
    user = node.http()
    for name, scenario in (("B", builder), ("R", reviewer)):
        settings = {"provider": "script", "model": str(node.scenario(scenario, name))}
        body = {"name": name, "worktree": name == "B"} | settings
        user.post("/projects/work/agents", json=body).raise_for_status()
    for title in titles:
        user.post("/tasks", json={"title": title, "project": "work"}).raise_for_status()
    return node.root / "work.worktrees/work/b"


def columns(node):
    cards = sorted(node.http().get("/tasks").json(), key=lambda card: card["number"])
    return [card["column"] for card in cards]


def merges(node):
    return node.git("log", "--merges", "--first-parent", "--format=%s", "main").splitlines()


def commit(node, name, text):
    (node.folder / name).write_text(text)
    node.git("add", name)
    node.git("commit", "-qm", f"Write {name}")
    return node.git("rev-parse", "HEAD")
