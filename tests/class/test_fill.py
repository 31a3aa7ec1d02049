"""Scores go into the LMS's own gradebook file, and nothing else in it changes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgeclass.course import Refusal
from ridgeclass.lms.sheet import Sheet

from ..events import FILES, canvas, filled, roster, settle
from ..tiny import worked

SAVED = {
    "plain": lambda text: text.encode(),
    "excel": lambda text: (
        "\ufeff" + text.replace(", ", "§").replace(",", ";").replace("§", ", ").replace("\n", "\r\n")
    ).encode(),
    "windows-1252": lambda text: text.encode("cp1252"),
    "title and gaps": lambda text: (
        "Grades, autumn\n\n" + text.replace("\n", "\n,,\n").rstrip(",\n")
    ).encode(),
    "tabs in UTF-16": lambda text: (
        text.replace(", ", "§").replace(",", "\t").replace("§", ", ").encode("utf-16")
    ),
    "capitals": lambda text: text.upper().encode(),
}


@pytest.mark.parametrize("lms", FILES)
def test_only_final_scores_are_written(course, lms):
    names, text = FILES[lms]
    lesson = course.lesson
    work = [
        worked(lesson, typed="al1"),
        worked(lesson, typed="al2", share=1),
        b"%PDF",
        worked(lesson, written="x"),
        worked(lesson),
    ]
    course.grade(course.zip(dict(zip(names, work, strict=True))))
    for name, save in SAVED.items():
        wanted = save(text.replace("@", "10").replace("~", "8"))
        data, said = filled(course, save(text.replace("@", "").replace("~", "")))
        assert data == wanted, name
        for words in (
            "2 scores",
            "because held: ",
            "because needs marking: ",
            "one line of the file: gone",
            "absent",
        ):
            assert words in said.lower(), name


def test_scaling_decimal_commas_excuses_and_doubtful_columns(course):
    course.grade(course.zip({f"s_{i}_5_x.ipynb": worked(course.lesson) for i in (1, 2, 3)}))
    text = "Student;ID;HW A (1);HW B (2)\nPoints Possible;;5,00;100,00\ns;1;;50\ns;2;;EX\ns;3\n"
    with pytest.raises(Refusal, match='not clear which column.*"HW A", "HW B"'):
        filled(course, text.encode())
    data, said = filled(course, text.encode(), column="hw b")
    assert data.decode().splitlines()[2:] == ["s;1;;76,92", "s;2;;EX", "s;3;;76,92"]
    assert "scaled from 13 to 100" in said and "replaced: s_1 (50)" in said and "excused: s_2" in said
    for data in (b"", b"PK\x03\x04"):
        with pytest.raises(Refusal, match="no header row"):
            filled(course, data)


def test_a_typed_id_alone_gives_nobody_a_score(course):
    course.grade(course.zip({"1-7 - A Lee - Oct 9, 2025 1122 AM/x": worked(course.lesson, typed="victim")}))
    text = b"Username,Tiny Points Grade,End-of-Line Indicator\n#victim,,#\n"
    data, said = filled(course, text)
    assert data == text and "Export with Last Name and First Name" in said


@given(
    st.lists(st.sampled_from([b",", b'"', b"\n", b"\r", b"a", b" ", b"\xff", b"\xef\xbb\xbf"])).map(b"".join)
)
def test_any_file_is_written_back_byte_for_byte(data):
    assert Sheet(data, ",").to_bytes() == data


def test_a_maximum_that_cannot_be_read_is_never_guessed(course):
    course.grade(course.zip({"Lee_1_assignsubmission_file_/x": worked(course.lesson)}))
    text = "Identifier,Full name,Grade,Maximum Grade\nParticipant 1,Lee,,{}\n"
    assert b"Lee,20,26.00" in filled(course, text.format("26.00").encode())[0]
    for maximum in ("", "#REF!", "1.000"):
        with pytest.raises(Refusal, match='The maximum of "Grade"'):
            filled(course, text.format(maximum).encode())


@pytest.mark.parametrize(
    "title", ["Tiny quiz", "Lesson 7 reading", "Lesson 7", "Essay: tiny genomes", "Tiny 2"]
)
def test_another_assignments_scores_are_not_overwritten_on_a_guess(course, title):
    course.grade(course.zip({"s_1_5_x.ipynb": worked(course.lesson)}))
    with pytest.raises(Refusal, match="not clear which column"):
        filled(course, f"Student,ID,{title} (1),Homework (2)\nPoints Possible,,5,13\ns,1,3,\n".encode())


def test_an_only_column_is_not_taken_for_granted(course):
    course.grade(course.zip({"s_1_5_x.ipynb": worked(course.lesson)}))
    with pytest.raises(Refusal, match="not clear which column"):
        filled(course, b"Student,ID,Essay (1)\nPoints Possible,,5\ns,1,\n")


def test_a_moodle_group_is_not_the_participant_who_has_its_number(course):
    course.grade(course.zip({"Team Red_11_assignsubmission_file/x": worked(course.lesson)}))
    text = "Identifier,Full name,{},Grade,Maximum Grade\nParticipant 11,A,Team Blue,,13\nParticipant 12,B,Team Red,@,13\nParticipant 13,C,Team Red,@,13\n"
    for heading, score in (("Group", "10"), ("Something else", "")):
        sheet = text.format(heading)
        assert filled(course, sheet.replace("@", "").encode())[0].decode() == sheet.replace("@", score)


@pytest.mark.parametrize(("folder", "name"), [("Participant_4", ""), ("Zoe ONeil_4", "Zoë O'Neil")])
def test_moodle_names_as_its_downloads_write_them(course, folder, name):
    course.grade(course.zip({f"{folder}_assignsubmission_file/x": worked(course.lesson)}))
    text = f"Identifier,Full name,Grade,Maximum Grade\nParticipant 4,{name},,13\n"
    assert b",10,13" in filled(course, text.encode())[0]


def test_a_column_that_was_filled_is_found_again(course):
    course.grade(course.zip({"ada_1_1_x": worked(course.lesson)}))
    data, _ = filled(course, canvas("Ada").replace("Tiny", "Lesson 7").encode())
    settle(course, "ada_1", "--add", 1)
    assert filled(course, data)[0].endswith(b",11\n")


def test_an_excuse_that_was_taken_back_is_named_while_no_score_replaces_it(course):
    roster(course, canvas("Ada", "Bo"))
    course.grade(course.zip({"ada_1_1_x": worked(course.lesson)}))
    settle(course, "b", "--excuse")
    data, _ = filled(course, canvas("Ada", "Bo").encode())
    settle(course, "b", "--undo")
    assert b"EX" in data and "Take off the excuse in the LMS yourself" in filled(course, data)[1]
