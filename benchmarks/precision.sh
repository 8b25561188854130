#!/usr/bin/env bash
# Trains, fits and scores the comparisons of docs/results.md. Usage: precision.sh CORPORA OUT [maccrobat|bc5cdr|shifted]...
set -euo pipefail
corpora=$1 out=$2
shift 2
mkdir -p "$out"

# compare NAME TRAIN CALIBRATION TEST EPOCHS DROPOUT_PASSES [--types TYPES]
compare() {
  notesieve train "$2" --epochs "$5" --out "$out/$1-ner" "${@:7}"
  notesieve fit "$3" --ner "$out/$1-ner" --dropout-passes "$6" --out "$out/$1" "${@:7}"
  notesieve evaluate "$4" --bundle "$out/$1" --json --html "$out/$1.html" "${@:7}" >"$out/$1.json"
}

maccrobat() {
  compare maccrobat "$corpora"/maccrobat/{train,calibration,test} 8 10 \
    --types Diagnostic_procedure,Sign_symptom,Disease_disorder,Medication,Therapeutic_procedure
}

bc5cdr() {
  compare bc5cdr "$corpora"/bc5cdr/{train,dev,test}.pubtator 3 0
}

# Trained and fitted on invented notes alone, and run on notes that people wrote.
shifted() {
  local invented='"source": "invented"'
  grep "$invented" "$corpora/clinical/train.jsonl" >"$out/invented-train.jsonl"
  grep "$invented" "$corpora/clinical/calibration.jsonl" >"$out/invented-calibration.jsonl"
  grep -v "$invented" "$corpora/clinical/test.jsonl" >"$out/real-test.jsonl"
  compare shifted "$out"/{invented-train,invented-calibration,real-test}.jsonl 6 0
}

for comparison; do "$comparison"; done
