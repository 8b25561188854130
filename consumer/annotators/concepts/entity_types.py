"""Lists the types of entity that get concepts, under the names that NER models give them."""

from dataclasses import dataclass

from notesieve.consumer.annotators.concepts.keys import Kind, compact


@dataclass(frozen=True, slots=True, eq=False)
class EntityType:
    kind: Kind
    shorthand: tuple[str, ...]  # its sections of the lists, the weightiest first
    reach: int = 250  # how many characters away a cue may be


DRUG = EntityType("drug", ("drug", "regimen"))
_GENE = EntityType("gene", ("gene",))
_PROBLEM = EntityType("disease", ("problem", "tumour"))
# A report names its organ once, far above the diagnosis.
_TUMOUR = EntityType("disease", ("tumour",), reach=1500)
_TEST = EntityType("test", ("test",))
_PROCEDURE = EntityType("procedure", ("procedure",))

_LABELS = {
    DRUG: "medication medicine med drug drugname drugbrandname drugingredient chemical simplechemical chem",
    _GENE: "biomarker gene protein oncogene geneorgeneproduct geneprotein ggp",
    _PROBLEM: "problem disease disorder diseasedisorder diseaseorsyndrome diseaseorphenotypicfeature specificdisease"
    " diseaseclass condition diagnosis symptom signsymptom signorsymptom ade",
    _TUMOUR: "histology histologicaltype morphology tumor tumour cancer cancerdx cancertype neoplasm neoplasticprocess",
    _TEST: "test lab labtest measurement diagnosticprocedure laboratoryprocedure imagingtest",
    _PROCEDURE: "surgery cancersurgery procedure treatment therapy therapeuticprocedure"
    " therapeuticorpreventiveprocedure",
}
_BY_LABEL = {label: entity_type for entity_type, labels in _LABELS.items() for label in labels.split()}
TYPES = tuple(_LABELS)


def type_of(label: str) -> EntityType | None:
    """Return the type that a label such as `Sign_symptom` names, or None."""
    return _BY_LABEL.get(label) or _BY_LABEL.get(compact(label))
