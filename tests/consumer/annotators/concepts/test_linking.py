from dataclasses import replace

import pytest

from notesieve.consumer.annotators.concepts import Concepts
from notesieve.consumer.results import Concept
from tests.support.concepts import annotated, last, marked

CONCEPTS = Concepts()


@pytest.mark.parametrize(
    ("name", "ingredients"),
    [
        ("Tagrisso", ["osimertinib"]),
        ("TAGRISSO®", ["osimertinib"]),
        ("vanc", ["vancomycin"]),
        ("metoprolol succinate ER", ["metoprolol"]),
        ("0.9% NaCl", ["sodium chloride"]),
        ("calcium carbonate", ["calcium carbonate"]),
        ("trastuzumab-anns", ["trastuzumab"]),
        ("Enhertu", ["fam-trastuzumab deruxtecan-nxki"]),
        ("Zosyn", ["piperacillin", "tazobactam"]),
        ("carbo/Taxol", ["carboplatin", "paclitaxel"]),
        ("lisinopril-HCTZ", ["hydrochlorothiazide", "lisinopril"]),
        ("calcium/vitamin D", ["calcium", "vitamin D"]),
        ("hydrocodone-acetaminophen 5-325", ["acetaminophen", "hydrocodone"]),
        ("Caduet", ["amlodipine", "atorvastatin"]),
        ("mFOLFOX6", ["fluorouracil", "leucovorin", "oxaliplatin"]),
        ("atorvastatn", ["atorvastatin"]),
        ("cetuxirnab", ["cetuximab"]),
    ],
)
def test_a_drug_gets_its_ingredients(name, ingredients):
    assert last(CONCEPTS, f"Takes [{name}|medication].", "RxNorm", "name") == ingredients


@pytest.mark.parametrize(
    "name", ["clonapine", "amlodapine", "Tagrisco", "prednisolne", "vinbristine", "antibiotics", "aspirin/xyzzamab"]
)
def test_a_class_a_half_known_pair_or_a_spelling_between_two_drugs_gets_no_ingredient(name):
    assert last(CONCEPTS, f"Takes [{name}|medication].", "RxNorm") == []


@pytest.mark.parametrize(
    ("name", "symbols"),
    [
        ("HER-2/neu", ["ERBB2"]),
        ("Estrogen receptors", ["ESR1"]),
        ("PD-L1", ["CD274"]),
        ("β-catenin", ["CTNNB1"]),
        ("KRAS mutation", ["KRAS"]),
        ("EML4::ALK", ["ALK"]),
        ("M5H6", ["MSH6"]),
        ("HR", []),
        ("AE1/AE3", []),
        ("MSI", []),
        ("CA 19-9", []),
    ],
)
def test_a_biomarker_gets_its_gene_if_it_is_one(name, symbols):
    assert last(CONCEPTS, f"[{name}|biomarker] was tested.", "HGNC", "name") == symbols


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("INFILTRATING DUCT CARCINOMA", ["8500/3"]),
        ("carcinoma, ductal, in-situ", ["8500/2"]),
        ("invasive non-keratinising squamous cell carcinoma", ["8072/3"]),
        ("non-invasive papillary urothelial carcinoma", ["8130/2"]),
        ("metastatic sigmoid adenocarcinoma", ["8140/3"]),
        ("clear cell RCC", ["8310/3"]),
        ("malignant mesothelloma", ["9050/3"]),
        ("malignant schwannoma", ["9560/3"]),
        ("malignant lipoma", []),
        ("small cell urothelial carcinoma", []),
        ("breast cancer", []),
    ],
)
def test_a_histology_gets_its_morphology_and_behaviour(name, codes):
    assert last(CONCEPTS, f"Diagnosis: [{name}|histology].", "ICD-O-3") == codes


def test_a_tumour_is_linked_in_each_system():
    (entity,) = annotated(CONCEPTS, marked("[Lung adenocarcinoma|histology]"))
    codes = {each.system: each.code for each in entity.concepts}
    assert len(codes) == len(entity.concepts)
    assert codes.items() >= {"OncoTree": "LUAD", "NCIt": "C3512", "Mondo": "MONDO:0005061"}.items()


@pytest.mark.parametrize("name", ["adenocarcinoma", "mucinous carcinoma", "oral melanoma"])
def test_no_organ_is_made_up_for_a_tumour(name):
    assert last(CONCEPTS, f"[{name}|histology]", "OncoTree") == []
    assert last(CONCEPTS, f"[{name}|histology]", "ICD-10-CM") == []


@pytest.mark.parametrize(
    ("note", "system", "codes"),
    [
        ("[HTN|problem]", "ICD-10-CM", ["I10"]),
        ("[recurrent UTIs|problem]", "ICD-10-CM", ["N39.0"]),
        ("[Anaemia|Sign_symptom]", "MeSH", ["D000740"]),
        ("[incisional pain|problem]", "MeSH", ["D010146"]),
        ("[incisional pain|problem]", "ICD-10-CM", []),
        ("[ST depression|problem]", "MeSH", []),
        ("[trapped lung|problem]", "MeSH", []),
        ("[Hgb|test]", "NCIt", ["C64848"]),
        ("[lap chole|surgery]", "MeSH", ["D017081"]),
        ("[distal pancreatectomy|surgery]", "MeSH", ["D010180"]),
        ("[naloxone|Chemical]", "MeSH", ["D009270"]),
    ],
)
def test_problems_tests_and_procedures_are_linked(note, system, codes):
    assert last(CONCEPTS, note, system) == codes


@pytest.mark.parametrize(
    ("note", "system", "names"),
    [
        ("UTI, given [CTX|medication] 1 g.", "RxNorm", ["ceftriaxone"]),
        ("Cycle 2 of [CTX|medication].", "RxNorm", ["cyclophosphamide"]),
        ("MAP 58, [levo|medication] started.", "RxNorm", ["norepinephrine"]),
        ("Continue [levo|medication].", "RxNorm", []),
        ("MAP 58 and TSH 9 on [levo|medication].", "RxNorm", []),
        ("Thyroid, left lobe: [papillary carcinoma|histology].", "OncoTree", ["Papillary Thyroid Cancer"]),
        ("Has [MS|problem].", "MeSH", []),
        (
            "Known multiple sclerosis (MS). Echo shows a normal mitral valve. [MS|problem]",
            "MeSH",
            ["Multiple Sclerosis"],
        ),
        ("Has [pleural effusion|problem] ([PE|problem]). The [PE|problem] grew.", "MeSH", ["Pleural Effusion"]),
        ("Reports poor engagement (PE). [PE|problem] persists.", "MeSH", []),
        ("[PE|problem] on CT.", "MeSH", ["Pulmonary Embolism"]),
    ],
)
def test_the_note_settles_an_abbreviation(note, system, names):
    assert last(CONCEPTS, note, system, "name") == names


def test_the_type_settles_an_abbreviation():
    assert last(CONCEPTS, "[EGFR|biomarker]", "HGNC", "name") == ["EGFR"]
    assert last(CONCEPTS, "[EGFR|test]", "NCIt", "name") == ["Glomerular Filtration Rate"]


def test_one_notes_definition_does_not_reach_the_next():
    last(CONCEPTS, "Has pleural effusion (PE). [PE|problem]", "MeSH")
    assert last(CONCEPTS, "[PE|problem]", "MeSH", "name") == ["Pulmonary Embolism"]


@pytest.mark.parametrize("note", ["[aspirin|Anatomy]", "[+/-|problem]", "[--|medication]", f"[{'pain ' * 40}|problem]"])
def test_an_unknown_type_or_no_name_gets_nothing(note):
    assert annotated(CONCEPTS, marked(note))[0].concepts == ()


def test_a_terms_concept_wins_for_its_system_and_the_rest_are_added():
    result = marked("[aspirin|medication]")
    own = Concept("RxNorm", "1", None)
    (entity,) = annotated(CONCEPTS, replace(result, entities=(replace(result.entities[0], concepts=(own,)),)))
    assert entity.concepts == (own, Concept("MeSH", "D001241", "Aspirin"))
