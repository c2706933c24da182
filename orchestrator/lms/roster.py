"""Loads the roster, and finds students by id."""

import re
import unicodedata
from pathlib import Path

from more_itertools import map_reduce
from msgspec import Struct

from orchestrator.errors import UserError
from orchestrator.lms.spreadsheet import Row, fold_text, read_spreadsheet
from orchestrator.submissions.history import is_valid_group_name

# Column titles in order of precedence. The later ones are those of the LMSs' own exports.
ID_TITLES = ("id", "identifier", "sid", "student id", "user id", "canvas user id", "id number")
NAME_TITLES = ("name", "student", "full name", "student name")
_GROUP_TITLES = ("group", "group name", "team", "team name", "groups")
_ALIAS_TITLES = ("username", "github", "github username", "email", "email address", "sis user id")
_MIN_IDENTIFYING_ID_LENGTH, _MIN_IDENTIFYING_NAME_LENGTH = 3, 2


class Student(Struct, frozen=True):
    group: str
    name: str
    id: str
    row_number: int
    aliases: tuple[str, ...] = ()  # other unique keys, such as a username


class Roster:
    def __init__(self, students: list[Student]) -> None:
        self.students = students
        self.groups: dict[str, list[Student]] = dict(map_reduce(students, lambda s: s.group))
        self._groups_by_key = map_reduce(self.groups, fold_text)
        self._indexes: list[dict[str, list[Student]]] = [
            map_reduce(students, lambda student: student.id.casefold()),
            map_reduce(students, lambda student: student.id.lstrip("0").casefold()),
            map_reduce(
                ((alias, student) for student in students for alias in set(student.aliases)),
                lambda pair: pair[0].casefold(),
                lambda pair: pair[1],
            ),
        ]
        self._personal_words = {
            word
            for student in students
            for word in _list_identifying_words(student)
            if len(word) >= _MIN_IDENTIFYING_NAME_LENGTH
        }

    def find_student(self, student_id: str) -> Student | None:
        """Match the id exactly, or else without leading zeros, or else as a unique alias."""
        key = student_id.casefold()
        for index, index_key in zip(self._indexes, [key, key.lstrip("0"), key], strict=True):
            if key and len(matches := index.get(index_key, [])) == 1:
                return matches[0]
        return None

    def find_group(self, name: str) -> str | None:
        """Return the only group whose name equals `name`, ignoring case and punctuation."""
        matches = [name] if name in self.groups else self._groups_by_key.get(fold_text(name), [])
        return matches[0] if len(matches) == 1 else None

    def find_group_by_key(self, key: str) -> str | None:
        """Return the group named `key`, or else that of the student whom `key` identifies."""
        student = self.find_student(key)
        return self.find_group(key) or (student.group if student else None)

    def is_personal_name(self, group: str) -> bool:
        """Return whether `group` contains a student's id, username, or part of their name."""
        words = [*split_words(group), *re.findall(r"\d+|[^\W\d]+", fold_text(group))]
        words += map(fold_text, re.findall(r"[A-Z][a-z]+", group))
        return not self._personal_words.isdisjoint([*words, fold_text(group)])


def split_words(text: str) -> list[str]:
    return list(filter(None, map(fold_text, re.split(r"[\W_]+", text))))


def _list_identifying_words(student: Student) -> list[str]:
    words = [word for word in split_words(student.name) if not word.isdigit()]
    keys = [fold_text(key.partition("@")[0]) for key in (student.id, *student.aliases)]
    return [
        *words,
        *("".join(words[index:] + words[:index]) for index in range(len(words))),
        *(key for key in keys if len(key) >= _MIN_IDENTIFYING_ID_LENGTH),
    ]


def create_personal_group_name(name: str, student_id: str) -> str:
    """Return the name of a student's own group, such as `jane-doe-123`."""
    words = re.findall(r"\w+", f"{name[:40]} {student_id[:40]}".lower())
    return unicodedata.normalize("NFC", "-".join(words))


def parse_student_id(text: str) -> str:
    """Remove what spreadsheets and Moodle add to an id: `="007"`, `'007`, `Participant 55`."""
    for pattern in r'="(.*)"', r"'(.*)", r"(\d+)[.,]0+", r"(?i)participant ?(\d+)":
        if match := re.fullmatch(pattern, text):
            return match[1]
    if re.fullmatch(r"\d{1,3}([,. '\u2019]\d{3})+", text):
        return re.sub(r"\D", "", text)
    return text


def load_roster(path: Path) -> Roster:
    """Load `path`, or raise `UserError` with the number of the invalid row."""
    sheet = read_spreadsheet(path, lambda row: bool(row.find_columns(*ID_TITLES)))
    if match := re.search("[\udc80-\udcff]", sheet.text):
        line_number = len(sheet.text[: match.end()].splitlines())
        raise UserError(f"{path}, row {line_number}: the text is not UTF-8; save it as CSV UTF-8")
    header = sheet.header
    id_column, group_column = (_find_column(path, header, t) for t in (ID_TITLES, _GROUP_TITLES))
    name_columns = header.find_columns(*NAME_TITLES)[:1] or header.find_columns(
        "first name", "last name"
    )
    if id_column is None or not name_columns:
        raise UserError(
            f"{path}: expected a header row with the columns name and id, and optionally group; "
            f"got {', '.join(repr(cell.text[:30]) for cell in header.cells[:10])}"
        )
    alias_columns = header.find_columns(*_ALIAS_TITLES)
    students: dict[str, Student] = {}
    for row in sheet.rows:
        name = " ".join(map(row.get_text, name_columns)).strip()
        student_id, group = parse_student_id(row.get_text(id_column)), row.get_text(group_column)
        is_canvas_setting = not group and name in ("", "Points Possible")
        if (not student_id and is_canvas_setting) or student_id == header.get_text(id_column):
            continue
        aliases = tuple(filter(None, map(row.get_text, alias_columns)))
        group = group or create_personal_group_name(name, student_id)
        student = Student(group, name, student_id, row.number, aliases)
        _check_student(path, student, students.setdefault(student_id.casefold(), student))
    if not students:
        raise UserError(f"{path} has no student below its header in row {header.number}")
    _check_group_spellings(path, list(students.values()))
    return Roster(list(students.values()))


def _find_column(path: Path, header: Row, titles: tuple[str, ...]) -> int | None:
    columns = next(filter(None, map(header.find_columns, titles)), [])
    if len(columns) > 1:
        title = header.get_text(columns[0])
        raise UserError(f"{path}, row {header.number}: the column {title!r} appears twice")
    return columns[0] if columns else None


def _check_student(path: Path, student: Student, first: Student) -> None:
    """Validate `student`. `first` is the first row with the same id."""
    location = f"{path}, row {student.row_number}"
    if not student.id:
        raise UserError(f"{location}: the id is empty; fill it in, or delete the row")
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", student.id, re.IGNORECASE):
        raise UserError(
            f"{location}: the id {student.id} is in scientific notation; format the column as "
            "text and enter the ids again"
        )
    if not is_valid_group_name(student.group):
        raise UserError(f"{location}: the group {student.group!r} is not a valid directory name")
    if student.group != first.group:
        raise UserError(
            f"{location}: {student.name} (id {student.id}) is in the group {student.group!r}, but "
            f"row {first.row_number} puts that id in {first.group!r}; keep one row"
        )
    if sorted(split_words(student.name)) != sorted(split_words(first.name)):
        raise UserError(
            f"{location}: {student.name} has the id {student.id}, as does {first.name} in row "
            f"{first.row_number}"
        )


def _check_group_spellings(path: Path, students: list[Student]) -> None:
    first_by_key: dict[str, Student] = {}
    for student in students:
        first = first_by_key.setdefault(student.group.casefold().replace(" ", ""), student)
        if first.group != student.group:
            raise UserError(
                f"{path}, row {student.row_number}: the group {student.group!r} is spelled "
                f"{first.group!r} in row {first.row_number}; use one spelling"
            )
