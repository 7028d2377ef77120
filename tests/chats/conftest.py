from tests.support.chats import chats  # noqa: F401
