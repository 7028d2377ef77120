import pytest

from tests.support.noting_provider import Chat, install

KNOTS = {"kind": "skill", "name": "Knots", "description": 'Ties:\n"knots"', "body": "Tie it."}


@pytest.fixture
def provider(world):
    return install(world, "noting")


@pytest.fixture
async def chat(world, provider):
    return await Chat.new(world, provider="noting")


@pytest.fixture
def file(tmp_path):
    return tmp_path / ".noting" / "knots" / "SKILL.md"


async def create(chat, status=200, **changes):
    return await chat.world.user.post(f"{chat.route}/assets", status, **KNOTS | changes)


async def remove(chat, status=200):
    await chat.world.user.delete(f"{chat.route}/assets", status, kind="skill", name="knots")


async def test_it_is_written_and_that_chat_alone_restarts(world, chat, provider, file):
    other = await Chat.new(world, provider="noting")
    await chat.up()
    await other.up()
    assert (await create(chat))["path"] == str(file)
    assert (
        file.read_text() == '---\nname: "knots"\ndescription: "Ties: \\"knots\\""\n---\n\nTie it.\n'
    )
    await chat.up()
    await other.up()
    first, _, again = provider.launches
    assert again.cwd == first.cwd


async def test_the_file_follows_the_log(world, chat, file):
    await create(chat)
    file.unlink()
    await chat.up()
    assert "Tie it." in file.read_text()
    assert "--replace" in (await create(chat, 409, body="Untie it."))["error"]
    await create(chat, body="Untie it.", replace=True)
    assert "Untie it." in file.read_text()
    await remove(chat)
    assert not file.exists()
    assert await world.user.get(f"{chat.route}/assets") == []
    await remove(chat, 404)


async def test_the_users_own_file_is_never_replaced_or_removed(chat, file):
    await create(chat)
    file.write_text("Mine now.")
    assert str(file) in (await create(chat, 409, replace=True))["error"]
    await chat.up()
    await remove(chat)
    await create(chat, 409)
    assert file.read_text() == "Mine now."


@pytest.mark.parametrize(
    ("status", "changes"),
    [
        (400, {"name": "../up"}),
        (400, {"kind": "hook"}),
        (400, {"body": " "}),
        (409, {"kind": "command"}),
    ],
)
async def test_a_bad_one_is_refused(world, chat, status, changes):
    await create(chat, status, **changes)
    assert await world.user.get(f"{chat.route}/assets") == []
