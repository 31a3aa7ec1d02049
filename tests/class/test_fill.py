"""Scores go into the LMS's own gradebook file, and nothing else in it changes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgeclass.course import Refusal
from ridgeclass.lms.sheet import Sheet
from ridgeclass.pipeline.outputs import export

from ..tiny import worked

# @ marks where 10 of 13 belongs, and ~ where 8 does.
FILES = {
    "canvas": (
        ["leea_1_5_x.ipynb", "leea_2_6_x.ipynb", "kim_3_7_x.pdf", "ode_4_8_x.ipynb", "gone_9_9_x.ipynb"],
        "Student,ID,SIS User ID,SIS Login ID,Section,Midterm (7),Ridge: a tiny lesson (8),Current Score\n"
        "    Points Possible,,,,,100,13,(read only)\n"
        '"Lee, A",2,007,al2,S1,55,~,1\n"Lee, A",1,008,al1,S1,66,@,1\n"Kim, Zoë",3,,,S1,,,\nOde,4,,,S1,,,\nAbsent,5,,,S1,,,\n',
    ),
    "moodle": (
        [f"{name}_assignsubmission_file_/x" for name in ("A Lee_1", "A Lee_2", "Kim_3", "Ode_4", "Gone_9")],
        "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)\n"
        "Teilnehmer/in2,A Lee,x,~,13,-\nTeilnehmer/in1,A Lee,x,@,13,-\nTeilnehmer/in3,Kim,x,,13,-\n"
        "Teilnehmer/in4,Ode,x,,13,-\nTeilnehmer/in5,Absent,x,,13,-\n",
    ),
    "blackboard": (
        [f"HW_{name}_attempt_2027-01-03-09-00-00_x" for name in ("al1", "al2", "kim", "ode", "gone")],
        '"Last Name","First Name","Username","Student ID","Lesson 7 [Total Pts: 13 Score] |44"\n'
        '"Lee","A","AL1","1","@"\n"Lee","A","al2","2","~"\n"Kim","Z","kim","",""\n"Ode","B","ode","",""\n"Absent","C","c","",""\n',
    ),
    "brightspace": (
        [
            f"{name} - Oct 9, 2025 1122 AM/x"
            for name in ("1-7 - A Lee", "2-7 - A Lee", "3-7 - Z Kim", "4-7 - B Ode", "9-7 - Gone")
        ],
        "OrgDefinedId,Username,Last Name,First Name,Tiny Points Grade <Numeric MaxPoints:13>,End-of-Line Indicator\n"
        "#2,#al1,Lee,A,@,#\n#1,#al2,Lee,A,~,#\n#3,#k,Kim,Z,,#\n#4,#o,Ode,B,,#\n#5,#c,Absent,C,,#\n",
    ),
}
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


def filled(course, data, **options):
    path = course.root.parent / "lms.csv"
    path.write_bytes(data)
    said = export(course.folder, [], path, options.get("lesson"), options.get("column"))
    assert path.read_bytes() == data
    return (course.root / "lms-filled.csv").read_bytes(), "\n".join(said)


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
