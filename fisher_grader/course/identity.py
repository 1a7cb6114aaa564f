"""Who is who: ids that are safe as file names, and finding a student on a roster or a grade sheet."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from fisher_grader.course.records import Person, Student

# Well within the 255 bytes that most disks allow a name, with room for a suffix.
_MAX_ID_BYTES = 150
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_COPY = re.compile(r"( ?\(\d+\)|[ -]+copy ?\d*)+$", re.IGNORECASE)
"""What a browser, a file manager or Jupyter adds to a name that is taken."""

_Key = tuple[str, str]


def safe_id(wanted: str) -> str:
    """The id itself, unless some system would refuse it as a file name or take it for a path."""
    printable = "".join(char if char.isprintable() else "_" for char in unicodedata.normalize("NFC", wanted))
    short = re.sub(r'[<>:"/\\|?*]', "_", printable).encode()[:_MAX_ID_BYTES].decode(errors="ignore")
    name = short.strip(". ") or "student"
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name) else name


class Ids:
    """Hands out ids that stay distinct even on a disk that ignores case."""

    def __init__(self, taken: Sequence[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}
        self._uses: Counter[str] = Counter()

    def claim(self, wanted: str) -> str:
        name = base = safe_id(wanted)
        while name.casefold() in self._taken:
            self._uses[base] += 1
            name = f"{base}-{self._uses[base] + 1}"
        self._taken.add(name.casefold())
        return name


def match(students: Sequence[Student], people: Sequence[Person]) -> dict[str, int]:
    """Each student's place among the people. A student who could be either of two is left out.

    An id decides. A name does only where no id does, and only if it is unique on both sides.
    """
    index: dict[_Key, set[int]] = defaultdict(set)
    for place, person in enumerate(people):
        for key in person_keys(person):
            index[key].add(place)

    def found(
        keys: Iterable[_Key], student: Student, conflict: Callable[[Student, Person], bool]
    ) -> set[int]:
        return {place for key in keys for place in index.get(key, ()) if not conflict(student, people[place])}

    by_id: dict[str, int] = {}
    by_name: dict[str, int] = {}
    for student in students:
        own = [(kind, _plain(value)) for kind, value in student.ids.items() if kind != "id"]
        places = found(own, student, _other_number) or found(_loose_keys(student), student, _other_name)
        if len(places) == 1:
            by_id[student.id] = places.pop()
        elif not places and len(places := found(name_keys(student), student, _other_id)) == 1:
            by_name[student.id] = places.pop()
    claims = Counter([*by_id.values(), *by_name.values()])
    return by_id | {student: place for student, place in by_name.items() if claims[place] == 1}


def groups(students: Sequence[Student], people: Sequence[Person]) -> dict[str, list[int]]:
    """The members' places, for each submission that came under the name of one of the people's groups.

    A Group column may hold tutorial groups, so work under a student's own name is never shared.
    """
    members: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, person in enumerate(people):
        if joined := "".join(name_words(person.group)):
            members[joined][person.group].append(place)
    if not members:
        return {}
    own, found = match(students, people), {}
    for student in students:
        # Canvas drops spaces and hyphens, so Team 1-1 and Team 11 are told apart by who handed in.
        fitting = list(members.get(joined_name(student), {}).values())
        if student.id in own and not student.moodle_folder:
            from_canvas = student.upload or student.id.endswith(f"_{student.ids.get('canvas')}")
            fitting = [places for places in fitting if from_canvas and own[student.id] in places]
        if len(fitting) == 1:
            found[student.id] = fitting[0]
    return found


def lookalikes(students: Sequence[Student]) -> set[str]:
    """Those whose work may be one person's: `bob` with `bob (1)` or `Bob-2`, and `Bob B_2` with `Bob B`."""
    by_id = {student.id.casefold(): student.id for student in students}
    by_name = defaultdict(list)
    for student in students:
        by_name[frozenset(name_words(student.name))].append(student.id)
    found = set()
    for student in students:
        original = _COPY.sub("", student.id)
        # `Ids` adds -2 to an id that is taken. In team-2.ipynb the number is the student's own.
        if student.id not in student.ids.values():
            original = re.sub(r"-\d+$", "", original)
        others = {by_id.get(original.casefold(), student.id)}
        if not student.name and (words := frozenset(name_words(original))):
            others.update(by_name.get(words, ()))
        if others - {student.id}:
            found |= {student.id, *others}
    return found


def joined_name(student: Student) -> str:
    """team1, for Canvas's team_1_4101, Moodle's Team 1_7 and a file named Team-1."""
    number = student.ids.get("moodle" if student.moodle_folder else "canvas")
    return "".join(name_words(student.id.removesuffix(f"_{number}")))


def name_words(name: str) -> list[str]:
    """Sites differ in case, accents and apostrophes."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return re.findall(
        r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c) and c not in "'’")
    )


def person_keys(person: Person) -> Iterator[_Key]:
    for kind, value in person.ids.items():
        yield kind, _plain(value)
        # Moodle's number is for one assignment only, so nothing else can be named after it.
        if kind != "moodle":
            yield "any", _plain(value)
        if kind == "email":
            yield from ((loose, _plain(value).partition("@")[0]) for loose in ("any", "mailbox"))
    if words := name_words(person.name):
        yield "name", " ".join(sorted(words))
        yield from (("joined", "".join(words[cut:] + words[:cut])) for cut in range(len(words)))


def _loose_keys(student: Student) -> Iterator[_Key]:
    """A file's name may be an id of any kind, and so may a column that is headed only ID."""
    yield "any" if "id" in student.ids else "id", _plain(student.id)
    for kind, value in student.ids.items():
        if kind != "moodle":
            yield "any" if kind == "id" else "id", _plain(value)
        if kind in ("email", "login"):
            yield "login" if kind == "email" else "mailbox", _plain(value).partition("@")[0]


def name_keys(student: Student) -> Iterator[_Key]:
    yield "name", " ".join(sorted(name_words(student.name or student.id)))
    if "canvas" in student.ids:  # Canvas runs the surname and the first name together.
        yield "joined", "".join(name_words(student.id.rpartition("_")[0]))


def _other_number(student: Student, person: Person) -> bool:
    # Moodle numbers groups too, so a group may have a stranger's number. Blind marking hides the name.
    group = "moodle" in student.ids and student.name != "Participant" and _names_differ(student, person)
    return group or bool(_conflicts(student, person) & {"canvas", "moodle", "number"})


def _other_id(student: Student, person: Person) -> bool:
    return bool(_conflicts(student, person) - {"id"})


def _other_name(student: Student, person: Person) -> bool:
    return _other_number(student, person) or _names_differ(student, person)


def _names_differ(student: Student, person: Person) -> bool:
    ours, theirs = set(name_words(student.name)), set(name_words(person.name))
    return bool(ours and theirs and not ours & theirs)


def _conflicts(student: Student, person: Person) -> set[str]:
    shared = student.ids.keys() & person.ids.keys()
    return {kind for kind in shared if _plain(student.ids[kind]) != _plain(person.ids[kind])}


def _plain(value: str) -> str:
    """An id without its leading zeros, which spreadsheets drop."""
    return re.sub(r"^0*(\d+)$", r"\1", value.strip().casefold())
