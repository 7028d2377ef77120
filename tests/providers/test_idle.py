"""An idle provider is ended, and the next prompt resumes it."""

from trio.testing import wait_all_tasks_blocked

from tests.support.chats import Chats, Witness


class Counted(Witness):
    running = 0

    async def run(self, launch, inputs, emit):
        self.running += 1
        try:
            await super().run(launch, inputs, emit)
        finally:
            self.running -= 1


async def let_pass(clock, minutes):
    await wait_all_tasks_blocked()
    clock.jump(60 * minutes)
    await wait_all_tasks_blocked()


async def test_an_idle_agent_keeps_its_session_and_resumes(world, mock_clock):
    chats = Chats(world, Counted())
    agent = await world.agent("Builder")
    before = await world.user.get("/projects/web/agents/Builder")
    await chats.say(before["sessionId"], "one")

    await let_pass(mock_clock, minutes=14)
    assert chats.provider.running == 1
    await let_pass(mock_clock, minutes=2)
    assert chats.provider.running == 0
    idle = await agent.get("/projects/web/agents/Builder")
    assert (idle["status"], idle["sessionId"]) == ("finished", before["sessionId"])

    assert (await chats.say(before["sessionId"], "two"))["reply"] == "Re: two"
    assert [each.resume for each in chats.provider.launches] == [None, "remote-1"]


async def test_a_turn_that_waits_for_the_user_is_not_idle(world, mock_clock):
    chats = Chats(world, Counted())
    await chats.start(chat := await chats.new(), "ask first")
    await chats.until(chat, lambda found: found.approvals)
    await let_pass(mock_clock, minutes=60)
    assert chats.provider.running == 1

    await world.user.post(f"/chats/{chat}/approvals", allow=True)
    assert (await chats.settled(chat))[-1]["outcome"] == "completed"
    await let_pass(mock_clock, minutes=16)
    assert chats.provider.running == 0
