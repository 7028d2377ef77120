import trio

from hive.log.store import EventLog
from tests.support.mcp import call_tool, mcp_session


def test_eight_first_commands_at_once_start_one_daemon(daemon):
    racers = [daemon.spawn("init") for _ in range(8)]

    outputs = [each.communicate() for each in racers]

    assert [each.returncode for each in racers] == [0] * 8, outputs
    assert daemon.home.daemon_output.read_text() == "", "a second daemon would have complained"
    with EventLog(daemon.home.log, writable=False) as log:
        created = [each.event.kind for each in log.read(kinds=["*.created"])]
    assert created == ["node.created", "workspace.created"]


def test_eight_commands_that_find_no_daemon_make_eight_cards(repo):
    repo.kill()

    racers = [repo.spawn("tasks", "add", f"Card {number}") for number in range(8)]

    assert sorted(int(each.communicate()[0]) for each in racers) == [*range(1, 9)]
    assert len({card["title"] for card in repo.json("tasks", "list")}) == 8


async def test_eight_writers_by_cli_http_and_mcp_lose_no_comment(repo):
    repo.hive("tasks", "add", "Busy")
    http = repo.http()

    async def by_cli(text):
        await trio.to_thread.run_sync(repo.hive, "tasks", "comment", 1, text)

    async def by_http(text):
        await trio.to_thread.run_sync(
            lambda: http.post("/tasks/1/comments", json={"text": text}).raise_for_status()
        )

    async def by_mcp(text):
        await call_tool(session, "hive_update_task", number=1, comment=text)

    async def write(writer, send):
        for number in range(10):
            await send(f"{writer}.{number}")

    async with mcp_session(repo) as session, trio.open_nursery() as nursery:
        for writer in range(8):
            nursery.start_soon(write, writer, (by_cli, by_http, by_mcp)[writer % 3])

    comments = [each["text"] for each in repo.json("tasks", "show", 1)["comments"]]
    in_each_writers_order = sorted(comments, key=lambda text: text[0])
    assert in_each_writers_order == [f"{w}.{n}" for w in range(8) for n in range(10)]


async def race(*requests):
    statuses = []

    async def send(caller, *request):
        statuses.append((await caller.request(*request)).status_code)

    async with trio.open_nursery() as nursery:
        for request in requests:
            nursery.start_soon(send, *request)
    return sorted(statuses)


async def test_of_two_agents_that_claim_one_review_exactly_one_wins(world):
    agents = [await world.agent(name) for name in ("Ann", "Bob")]
    await world.user.post("/tasks", title="Wanted", project="web", column="review")

    claims = [(agent, "PATCH", "/tasks/1", {"review": "start"}) for agent in agents]

    assert await race(*claims) == [200, 400]


async def test_of_two_agents_that_move_one_card_to_doing_the_first_keeps_it(world):
    agents = [await world.agent(name) for name in ("Ann", "Bob")]
    await world.user.post("/tasks", title="Wanted", project="web")

    await race(*((agent, "PATCH", "/tasks/1", {"column": "doing"}) for agent in agents))

    card = await world.user.get("/tasks/1")
    lines = [each["what"] for each in card["history"]]
    assert lines == ["Created in Todo", f"Given to {card['agentName']}", "Moved to Doing"]
    finishes = [(agent, "PATCH", "/tasks/1", {"column": "review"}) for agent in agents]
    loser = finishes[card["agentName"] == "Ann"]
    assert await race(loser) == [409]
