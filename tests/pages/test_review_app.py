from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from msgspec.structs import replace

from fisher_grader.course.gradebook import Gradebook
from fisher_grader.course.lateness import LatePolicy
from fisher_grader.course.records import Student
from fisher_grader.errors import GraderError
from fisher_grader.review.publisher import Publisher
from tests.pages.marker import decide, field_at, reviewing, version_at
from tests.pages.reading import HOSTILE, Page
from tests.pages.samples import essay, record, unread

ADA = "/token/answer?answer=why_rank&student=ada"
BOB = ADA.replace("ada", "bob")
DEE = "/token/student?student=dee"


@pytest.fixture
def book(tmp_path):
    record(tmp_path, essay("ada", "Same."), essay("bob", "Other."), essay("cy", "Same."), unread("dee"))
    with Gradebook(tmp_path) as book:
        yield book


@pytest.fixture
def client(book):
    with reviewing(book, "Kim") as client:
        yield client


@pytest.fixture
def colleague(book):
    """In a `review` of their own, on the same folder."""
    with Gradebook(book.folder) as own, reviewing(own, "Lee") as client:
        yield client


def marks_in(book, answer="why_rank"):
    return {entry.student: entry.manual.score for entry in book.entries(answer) if entry.manual}


@pytest.mark.parametrize(
    ("address", "headers"),
    [
        ("/", {}),
        ("/token", {"Host": "rebound.invalid"}),
        ("/toke/", {}),
        ("/tokén/", {}),
        ("/static/review.js", {}),
        (ADA.replace("token", "other"), {}),
        (ADA, {"Host": "rebound.invalid:8000"}),
        (ADA, {"Host": "localhost.rebound.invalid"}),
        (ADA, {"Origin": "http://elsewhere.invalid"}),
        (ADA, {"Origin": "http://localhost:1"}),
        (ADA, {"Origin": "null"}),
    ],
)
def test_strangers_can_neither_read_nor_mark(client, book, address, headers):
    decision = {"version": version_at(client, ADA), "points": "1"}
    for response in (
        client.get(address, headers=headers),
        client.post(address, headers=headers, json=decision),
    ):
        assert response.status_code == 403
        assert "token" not in response.text
    assert not marks_in(book)


def test_identical_answers_take_one_mark_and_the_next_one_follows(client, book):
    assert "student=bob" in decide(client, ADA, points="1").json["onward"]
    assert marks_in(book) == {"ada": 1, "cy": 1}


def test_a_skipped_answer_comes_round_again_and_the_last_leads_home(client):
    assert "student=ada" in decide(client, ADA.replace("ada", "bob"), points="1").json["onward"]
    assert decide(client, ADA, points="1").json["onward"] == "/token/"


def test_a_student_marked_alone_keeps_that_mark_when_the_rest_get_theirs(client, book):
    decide(client, ADA.replace("ada", "cy") + "&scope=student", points="0")
    decide(client, ADA, points="2")
    assert marks_in(book) == {"ada": 2, "cy": 0}


def test_a_late_twin_waits_and_is_offered_the_same_mark(client, book):
    decide(client, ADA, points="1.5")
    record(book.folder, essay("eve", "Same."))
    assert "1.5 same answer" in Page(client.get(ADA.replace("ada", "eve")).text).text
    assert "eve" not in marks_in(book)


def test_an_automatic_mark_can_be_overridden_and_restored(client, book):
    address = "/token/answer?answer=rank_S_B&student=bob&scope=student"
    decide(client, address, points="0.5", comment="Typed in.")
    assert [row.score for row in book.rows(["ada", "bob"])] == [2, Decimal("0.5")]
    decide(client, address, clear=True)
    assert book.row("bob").score == 2


@pytest.mark.parametrize(
    ("typed", "score"), [(" 2 ", "2"), ("1,5", "1.5"), (".5", "0.5"), ("1.", "1"), ("１", "1")]
)
def test_points_are_read_as_people_type_them(client, book, typed, score):
    decide(client, ADA, points=typed)
    assert marks_in(book)["ada"] == Decimal(score)


@pytest.mark.parametrize("typed", ["", "3", "-1", "1/2", "nan", "1e0", "1_0", "one", "."])
def test_doubtful_points_are_refused(client, book, typed):
    assert decide(client, ADA, points=typed).status_code == 400
    assert not marks_in(book)


def test_a_comment_alone_leaves_the_answer_waiting(client, book):
    decide(client, ADA, comment="Ask about this.")
    assert (book.row("ada").waiting, book.row("ada").comments) == (
        ("why_rank",),
        {"why_rank": "Ask about this."},
    )


def test_no_mark_lands_on_an_answer_that_was_regraded_meanwhile(client, book):
    version = version_at(client, ADA)
    record(book.folder, essay("ada", "Rewritten."))
    assert "has changed" in client.post(ADA, json={"version": version, "points": "1"}).text
    assert not marks_in(book)


def test_a_second_tab_cannot_overwrite_a_mark_it_never_saw(client, book):
    version = version_at(client, ADA)
    decide(client, ADA, points="2")
    assert client.post(ADA, json={"version": version, "points": "1"}).status_code == 400
    assert marks_in(book)["ada"] == 2


def test_a_mark_on_a_changed_answer_is_shown_for_confirmation(client, book):
    decide(client, ADA, points="2")
    record(book.folder, essay("ada", "Rewritten."))
    assert "1 changed since marked" in Page(client.get("/token/").text).text
    assert "Save to confirm" in client.get("/token/answer?answer=why_rank").text
    decide(client, ADA, points="2")
    assert book.row("ada").final


def test_an_unread_submission_has_no_grade_until_it_is_settled(client, book):
    decide(client, "/token/answer?answer=rank_S_B&student=dee&scope=student", points="1")
    assert "Make 1 / 4 the grade" in client.get("/token/student?student=dee").text
    assert book.row("dee").total is None
    decide(client, DEE)
    assert book.row("dee").total == 1
    decide(client, DEE, reopen=True)
    assert book.row("dee").total is None


@pytest.mark.parametrize(
    "page", ["", "students", "student?student=eve", "answer?answer=why_rank&student=eve"]
)
def test_what_students_wrote_stays_text(client, book, page):
    record(book.folder, essay("eve", HOSTILE, flags=[HOSTILE], notes=[HOSTILE]), name=HOSTILE)
    response = client.get(f"/token/{page}")
    shown = Page(response.text)
    assert HOSTILE in shown.text
    assert [script["src"] for script in shown.find("script")] == ["/token/static/review.js"]
    assert not shown.find("img")
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    "page",
    ["student?student=nobody", "answer?answer=nothing", "answer?answer=why_rank&student=nobody", "answer"],
)
def test_an_address_that_leads_nowhere_says_so(client, page):
    assert client.get(f"/token/{page}").status_code == 404


def test_a_failure_to_write_the_feedback_is_reported(tmp_path):
    publisher = Publisher(lambda: (tmp_path / "gone" / "grades.csv").write_text(""))
    publisher.soon()
    with pytest.raises(GraderError, match="Your marks are saved"):
        publisher.finish()


def test_the_first_page_says_when_the_marks_may_be_out_of_date(client, book):
    assert "Grading has not finished" not in client.get("/token/").text
    book.configure(replace(book.settings, interrupted=True))
    assert "Grading has not finished" in client.get("/token/").text


def test_of_two_saves_at_once_one_is_refused(client, colleague, book):
    decision = {"version": version_at(client, ADA)}
    with ThreadPoolExecutor(2) as pool:
        saves = [
            pool.submit(marker.post, ADA, json=decision | {"points": points})
            for marker, points in [(client, "1"), (colleague, "2")]
        ]
    assert sorted(save.result().status_code for save in saves) == [200, 400]
    assert len(book.history("ada", "why_rank")) == 1


def test_markers_are_sent_to_different_answers(client, colleague, book):
    record(book.folder, essay("eve", "A third."))
    start = "/token/answer?answer=why_rank"
    assert "student=ada" in Page(client.get(start).text).find("form")[0]["data-post"]
    assert "student=bob" in Page(colleague.get(start).text).find("form")[0]["data-post"]
    assert "student=eve" in decide(client, ADA, points="1").json["onward"]
    last = decide(colleague, BOB, points="1").json
    assert (last["onward"], "Other markers have the rest" in last["message"]) == ("/token/", True)
    assert "Kim has this answer open too" in Page(colleague.get(start).text).text


def test_a_mark_shows_who_gave_it_and_what_it_replaced(client, colleague, book):
    decide(client, ADA, points="2", comment="Fine.")
    decide(colleague, ADA, points="2", comment="Fine.")
    assert [change.marker for change in book.history("ada", "why_rank")] == ["Kim"]
    colleague.set_cookie("marker", "Zo%C3%AB")
    decide(colleague, ADA, points="1")
    text = Page(client.get(ADA).text).text
    assert "Zoë gave 1" in text
    assert "Before that, Kim gave 2" in text
    assert "Fine." in text


def test_taking_back_a_group_s_mark_leaves_one_that_a_member_was_given_apart(client, book):
    decide(client, ADA.replace("ada", "cy") + "&scope=student", points="1")
    decide(client, ADA, points="1")
    decide(client, ADA, clear=True)
    assert marks_in(book) == {"cy": 1}


def test_an_edit_of_a_reused_mark_reaches_everyone_who_has_it_only_if_asked(client, colleague, book):
    record(book.folder, essay("eve", "A third."))
    eve = ADA.replace("ada", "eve")
    for address in ADA, BOB, eve:
        decide(client, address, points="1", comment="Thin.")
    stale = field_at(client, BOB, "sharers")
    decide(colleague, eve, points="0", comment="Thin.")
    assert decide(client, BOB, points="1.5", sharers=stale).status_code == 400
    saved = decide(client, BOB, points="1.5", comment="Brief.", sharers=field_at(client, BOB, "sharers"))
    assert "for 3 students" in saved.json["message"]
    assert marks_in(book) == {"ada": 1.5, "bob": 1.5, "cy": 1.5, "eve": 0}
    assert book.row("cy").comments == {"why_rank": "Brief."}


def test_a_stale_tab_settles_nothing(client, colleague, book):
    stale = {"version": version_at(client, DEE)}
    decide(colleague, "/token/answer?answer=rank_S_B&student=dee&scope=student", points="2")
    assert client.post(DEE, json=stale).status_code == 400
    stale = {"version": version_at(client, DEE)}
    record(book.folder, unread("dee", "The zip is damaged."))
    assert client.post(DEE, json=stale).status_code == 400
    assert book.row("dee").total is None


def test_a_typed_total_is_the_grade_less_the_late_penalty(client, book):
    due, came = datetime(2027, 2, 3, tzinfo=UTC), datetime(2027, 2, 3, 9, tzinfo=UTC)
    book.configure(replace(book.settings, late=LatePolicy(due, Decimal(50))))
    book.amend([(Student("dee", submitted=came), book.source("dee"))])
    assert decide(client, DEE, points="5").status_code == 400
    assert book.row("dee").total is None
    assert "The grade is 1.5 / 4, after 1.5 off" in decide(client, DEE, points="3").json["message"]
    decide(client, DEE, reopen=True)
    assert "Make 1.5 / 4 the grade (3, less 1.5 for lateness)" in Page(client.get(DEE).text).text
    decide(client, DEE)
    assert book.row("dee").total == 0
