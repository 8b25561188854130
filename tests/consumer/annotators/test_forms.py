import pytest

from notesieve.consumer.annotators.row import Annotators
from tests.support.context import assert_as_marked


@pytest.fixture(scope="module")
def context():
    return Annotators.load()


BOXES = [
    "[x] [Vertigo]\n[ ] [-Tinnitus]\n[X] [Otalgia]",
    "[ ] [-Vertigo]\n[ ] [-Tinnitus]",
    "Complaints: ☑ [vertigo] ☐ [-tinnitus] ☒ [otalgia]",
    "(x) [vertigo]  ( ) [-tinnitus], [-otalgia]",
    "■ [Vertigo]   □ [-Tinnitus]",
    "◉ [Vertigo]\n○ [-Tinnitus]",
    "✓ [Vertigo]\n✗ [-Tinnitus]",
    "[✓] [Vertigo]\n[_] [-Tinnitus]\n[] [-Otalgia]",
    "- [x] [Vertigo]\n- [ ] [-Tinnitus]",
    "1. [ ] [-Vertigo]\n2. [x] [Tinnitus]",
    "[x]\t[Vertigo]\t[ ]\t[-Tinnitus]",
    "[Vertigo] [x]  [-Tinnitus] [ ]",
    "[-Vertigo] ☐ [Tinnitus] ☒",
    "[-Vertigo]: [ ]\n[Tinnitus]: [x]",
    "[-Vertigo]\t[ ]\t\n[Tinnitus]\t[x]\tsince May\n[-Otalgia]\t[ ]\tsee below",
    "Type\n___ [-Seminoma]\n_X_ [Teratoma]\n___ [-Choriocarcinoma]",
    "Type: __x__ [Teratoma] _____ [-Seminoma]",
    "[x] No [-vertigo]\n[x] [Tinnitus]",
    "[ ] No complaints [x] [Tinnitus]",
    "Denies:\n[x] [-Vertigo]\n[x] [-Tinnitus]",
    "Family history:\n[x] [^Glaucoma]\n[ ] [^Gout]",
]
CHOICES = [
    "[-Gout]  [ ] Yes  [x] No\n[Angina]  [x] Yes  [ ] No",
    "[-Gout] ☒ No ☐ Yes\n[Angina] ☐ No ☒ Yes",
    "[-Gout]: Yes [ ] No [x]   [Angina]: Yes [x] No [ ]",
    "[-Gout]\t☐ Y\t☒ N\n[Angina]\t☒ Y\t☐ N",
    "☐ Yes ☒ No  [-Gout]\n☒ Yes ☐ No  [Angina]",
    "Have you ever had [-gout] or [-angina]? ( ) Yes (x) No ( ) Unsure",
    "[?Gout]  [ ] Yes  [ ] No  [x] Don't know",
    "[?Gout]  [ ] Yes  [ ] No",
    "[-Gout]  ___ Yes  _X_ No",
    "[-Gout] ○ Yes ● No",
    "[-Necrosis]\n___ Present\n_X_ Not identified\n\n[Ulceration]\n___ Not identified\n_X_ Present, focal",
    "Do you have [-gout]?\n[ ] Yes\n[x] No\nDo you have [angina]?\n[x] Yes [ ] No",
    "[Nausea]: [ ] None  [x] Mild  [ ] Severe",
    "[-Nausea]: [x] None  [ ] Mild  [ ] Severe",
    "[-Nausea]: [ ] Mild  [ ] Severe  [x] None",
]
COLUMNS = [
    "Condition\tYes\tNo\n[Gout]\tX\t\n[-Angina]\t\tX",
    "\tNo\tYes\n\n[-Gout]\tx\t\n\n[Angina]\t\tx",
    "Yes\tNo\t\n[ ]\t[x]\t[-Gout]\n[x]\t[ ]\t[Angina]",
    "Sign\tPresent\tAbsent\tComment\n[-Clubbing]\t\t✓\t\n[Pallor]\t✓\t\tmild",
    "                Yes   No\n[Gout]             X\n[-Angina]                 X",
    "YES  NO\n(X)  ( )  [Gout]\n( )  (X)  [-Angina]",
    "Y N\n☒ ☐ [Gout]\n☐ ☒ [-Angina]",
    "| Item | Yes | No |\n|---|---|---|\n| [Gout] | x | |\n| [-Angina] | | x |",
    "\tYes\tNo\t\tYes\tNo\n[Gout]\tX\t\t[-Angina]\t\tX",
    "Illness\tSelf\tMother\tFather\n[Gout]\tX\t\tX\n[^Angina]\t\tX\t",
    "Symptom\tReported\n[-Vertigo]\tNo\n[Tinnitus]\tYes",
    "Problem\tPOA\tStatus\n[Sepsis]\tNo\tActive",
    "Problem\tEnd\n[Gout]\t-\n[Angina]\t--",
]
QUESTIONS = [
    "[Vertigo]: Y\n[-Tinnitus]: N",
    "[-Vertigo] (Y/N): N",
    "[-Vertigo] - N, [tinnitus] - Y",
    "[-Vertigo] = no; [tinnitus] = yes",
    "[-Vertigo] ........ No\n[Tinnitus] ....... Yes",
    "[-Vertigo] N  [Tinnitus] Y",
    "N  [-Vertigo]\nY  [Tinnitus]",
    "Any [-vertigo], [-tinnitus] or [-otalgia] this week?  No\nAny [headache]?  Yes",
    "Q: Have you had [-vertigo]?\nA: No",
    "Do you get [-vertigo]?\nNo.\nDo you get [tinnitus]?\nYes.",
    "Dx: [gout], [angina]     [-Falls] this month: No    [Pain]: Yes",
    "PMH: [gout], [angina], smoker: no",
    "[Pain] controlled? No",
    "[Gout]: no flares this year.",
]
SIGNS = [
    "[-Clubbing](-) [pallor](+) [-cyanosis] (-)",
    "(+) [pallor], [bruising] (-) [-clubbing], [-cyanosis]",
    "[+] [pallor] [-] [-clubbing]",
    "+[pallor], -[-clubbing], -[-cyanosis]",
    "+ [pallor], - [-clubbing]",
    "ROS: -[-vertigo] -[-tinnitus]",
    "ROS: -[-vertigo]",
    "+[pallor]\n-[-clubbing]",
    "[Pallor] +, [-clubbing] -",
    "[Pallor]\t+\n[-Clubbing]\t-",
    "[Pallor]: +\n[-Clubbing]: -",
]
NOT_FORMS = [
    "Problems:\n-[gout]\n-[angina]",
    "PMH: -[gout] -[angina]",
    "- [Gout] + [angina]",
    "Mr. ___ has [gout].\n___ [angina] since ___.",
    "● Heart\n  ○ [Angina]",
    "[Vertigo] x 3 days, 80 y/o",
    "[Gout] - [angina] - [vertigo]",
]


@pytest.mark.parametrize("label", ["problem", "DISEASE"])
@pytest.mark.parametrize("marked", BOXES + CHOICES + COLUMNS + QUESTIONS + SIGNS + NOT_FORMS)
def test_a_form_is_read_by_its_layout(context, marked, label):
    assert_as_marked(context, marked, label)


@pytest.mark.parametrize(
    "marked",
    [
        "[CD5|biomarker](-), [CD10|biomarker](+)",
        "[Potassium|test]\t4.1\tN\n[Troponin|test]: negative",
        "[ALK|biomarker]  ☐ Detected  ☒ Not detected",
        "[pT1|stage] NO",
    ],
)
def test_a_negative_result_does_not_deny_what_was_assessed(context, marked):
    assert_as_marked(context, marked)


def test_an_empty_box_on_a_list_of_tasks_is_yet_to_be_done(context):
    assert_as_marked(context, "[ ] repeat [?lactate|test] at noon\n[ ] [?chest film|test]")


def test_a_line_of_endless_boxes_is_read_to_its_end(context):
    assert_as_marked(context, "[x] [gout] [ ] [-angina]\n" * 2000)
