"""A marker who uses the review without a browser."""

from contextlib import contextmanager

from fisher_grader.course.publish import publish
from fisher_grader.course.replay import Replayer
from fisher_grader.review.app import create_app
from fisher_grader.review.publisher import Publisher
from tests.pages.reading import Page


@contextmanager
def reviewing(book, name="Kim"):
    publisher = Publisher(lambda: publish(book))
    with Replayer(book) as replayer:
        yield create_app(book, publisher, replayer, "token", name).test_client()
    publisher.finish()


def field_at(client, address, name):
    boxes = Page(client.get(address).text).find("input")
    return next(box["value"] for box in boxes if box.get("name") == name)


def version_at(client, address):
    return field_at(client, address, "version")


def decide(client, address, **decision):
    return client.post(address, json={"version": version_at(client, address), **decision})
