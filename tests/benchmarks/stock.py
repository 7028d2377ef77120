"""The baseline for the log: `eventsourcing` as it comes, on a SQLite file."""

from contextlib import closing

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from tests.benchmarks.measure import milliseconds

TEXT = "A comment of about the length that an agent leaves when it has finished a step."


class Card(Aggregate):
    def __init__(self):
        self.comments = []

    @event("Commented")
    def comment(self, text):
        self.comments.append(text)


def _application(path):
    env = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(path)}
    return closing(Application(env=env))


def saves_a_second(path, count=2000):
    card = Card()
    with _application(path) as application:

        def save_each():
            for _ in range(count):
                card.comment(TEXT)
                application.save(card)

        return count * 1000 / milliseconds(save_each)


def replayed_a_second(path, count=20_000):
    card = Card()
    for _ in range(count):
        card.comment(TEXT)
    with _application(path) as application:
        application.save(card)
        return count * 1000 / milliseconds(application.repository.get, card.id)
