"""Fills one column of an exported gradebook. Every other byte stays as it is."""

import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from orchestrator.errors import UserError
from orchestrator.formatting import format_grade, suggest_name
from orchestrator.lms.roster import ID_TITLES, NAME_TITLES, Roster, Student, parse_student_id
from orchestrator.lms.spreadsheet import Row, Spreadsheet, read_spreadsheet

_ID_TITLES = (*ID_TITLES, "sis user id", "sis login id", "username", "email", "email address")
_READ_ONLY_TITLE_PATTERN = re.compile("Final Score|Current Score|Final Grade")
# Moodle's identifier, in any language: "Participant 55", "Teilnehmer/in55".
_PARTICIPANT_PATTERN = re.compile(r"[^\W\d]\D+(\d+)")


class FilledGradebook(Struct, frozen=True):
    content: bytes
    filled_count: int
    warnings: list[str]


def fill_gradebook(
    path: Path, column_title: str, roster: Roster, grades: Mapping[str, float | None]
) -> FilledGradebook:
    """Write each group's value of `grades` into its students' rows. None leaves a cell as it is."""
    sheet = read_spreadsheet(path, lambda row: bool(_find_grade_columns(row, column_title)))
    column = _select_grade_column(path, sheet.header, column_title)
    ids = _read_student_ids(path, sheet, roster)
    uses_decimal_comma = _uses_decimal_comma(sheet)
    name_column = next(iter(sheet.header.find_columns(*NAME_TITLES)), 0)
    parts, position, warnings = [], 0, []
    row_numbers: dict[Student, int] = {}
    for row, student_id in zip(sheet.rows, ids, strict=True):
        location = f"{path}, row {row.number}"
        if (student := roster.find_student(student_id)) is None:
            name = row.get_text(name_column)
            if student_id or name not in ("", "Points Possible"):
                warnings.append(
                    f"{location}: {name} (id {student_id or 'missing'}) is not on the "
                    "roster; the cell is unchanged"
                )
            continue
        if (first_number := row_numbers.setdefault(student, row.number)) != row.number:
            raise UserError(f"{location}: the id {student_id} is also in row {first_number}")
        if (grade := grades[student.group]) is None:
            continue
        _check_maximum_grade(location, sheet.header, row, grade)
        text = format_grade(grade).replace(".", "," if uses_decimal_comma else ".")
        start, end, padding = _locate_cell(sheet, row, column)
        if sheet.delimiter in text or sheet.text[start:end].startswith('"'):
            text = f'"{text}"'
        parts += [sheet.text[position:start], padding + text]
        position = end
    content = "".join([*parts, sheet.text[position:]]).encode(sheet.encoding, "surrogateescape")
    warnings += [
        f"{student.name} (id {student.id}, roster row {student.row_number}) is not in {path}"
        for student in roster.students
        if student not in row_numbers
    ]
    warnings += _check_points_possible(path, sheet, column, grades)
    return FilledGradebook(content, len(parts) // 2, warnings)


def _find_grade_columns(row: Row, title: str) -> list[int]:
    """Match `title` exactly, or else loosely and without Canvas's assignment id."""
    title, titles = " ".join(title.split()), [cell.text for cell in row.cells]
    return [index for index, text in enumerate(titles) if text == title] or [
        index
        for index, text in enumerate(titles)
        if title.casefold() in (text.casefold(), re.sub(r" \(\d+\)$", "", text).casefold())
    ]


def _select_grade_column(path: Path, header: Row, title: str) -> int:
    columns = _find_grade_columns(header, title)
    if not columns:
        suggestion = suggest_name(title, [cell.text for cell in header.cells])
        raise UserError(f"{path} has no column {title!r}; {suggestion}")
    if len(columns) > 1:
        titles = ", ".join(repr(header.get_text(index)) for index in columns)
        raise UserError(f"{path}: --column {title!r} matches several columns: {titles}")
    if columns[0] in header.find_columns(*_ID_TITLES, *NAME_TITLES, "section"):
        raise UserError(f"{path}: the column {title!r} identifies students; name an assignment")
    if match := _READ_ONLY_TITLE_PATTERN.search(header.get_text(columns[0])):
        raise UserError(
            f"{path}: Canvas ignores a column whose title contains {match[0]!r}; "
            "rename the assignment, and export the gradebook again"
        )
    return columns[0]


def _read_student_ids(path: Path, sheet: Spreadsheet, roster: Roster) -> list[str]:
    """Return an id per row, from the id column that matches the most students."""
    candidates = [
        [parse_student_id(row.get_text(index)) for row in sheet.rows]
        for index in sheet.header.find_columns(*_ID_TITLES)
    ]
    participants = [_PARTICIPANT_PATTERN.fullmatch(row.get_text(0)) for row in sheet.rows]
    if all(participants) and not sheet.header.find_columns("student"):
        candidates.append([match[1] for match in participants if match])

    def count_matches(ids: list[str]) -> int:
        return sum(roster.find_student(student_id) is not None for student_id in ids)

    ids: list[str] = max(candidates, key=count_matches, default=[])
    if not count_matches(ids):
        raise UserError(
            f"{path}: no column such as ID or Identifier contains the roster's ids, "
            f"like {roster.students[0].id}"
        )
    return ids


def _uses_decimal_comma(sheet: Spreadsheet) -> bool:
    """Follow the file's numbers. If it has none with a decimal mark, follow its delimiter."""
    matches = (re.fullmatch(r"\d+([.,])\d\d?", c.text) for row in sheet.rows for c in row.cells)
    marks = [match[1] for match in matches if match]
    return marks.count(",") > marks.count(".") if marks else sheet.delimiter == ";"


def _locate_cell(sheet: Spreadsheet, row: Row, column: int) -> tuple[int, int, str]:
    """Return the cell's span, and the delimiters to insert if the row ends before it."""
    if column < len(row.cells):
        return row.cells[column].start, row.cells[column].end, ""
    end = row.cells[-1].end
    return end, end, sheet.delimiter * (column + 1 - len(row.cells))


def _parse_number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d\d?)?", text) else None


def _check_maximum_grade(location: str, header: Row, row: Row, grade: float) -> None:
    for index in header.find_columns("maximum grade"):
        if (maximum := _parse_number(row.get_text(index))) is not None and grade > maximum:
            raise UserError(
                f"{location}: Moodle would skip the grade {format_grade(grade)}, because the "
                f"maximum is {format_grade(maximum)}; change `range` in `grading`"
            )


def _check_points_possible(
    path: Path, sheet: Spreadsheet, column: int, grades: Mapping[str, float | None]
) -> list[str]:
    max_grade = max((grade for grade in grades.values() if grade is not None), default=0)
    return [
        f"{path}, row {row.number}: the grade {format_grade(max_grade)} exceeds the "
        f"{format_grade(points)} points possible; check `range` in `grading`"
        for row in sheet.rows
        if row.find_columns("Points Possible")
        if (points := _parse_number(row.get_text(column))) and max_grade > points
    ]
