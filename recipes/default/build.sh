#!/usr/bin/env bash
# Makes the default bundle, as docs/model-card.md describes it. Usage, from the repository's root: build.sh CORPORA WORK
set -euo pipefail
corpora=$1 work=$2

notesieve train "$corpora/clinical/train.jsonl" recipes/default/notes.jsonl \
  --names recipes/default/names --epochs 8 --out "$work"
notesieve fit "$corpora/clinical/calibration.jsonl" --ner "$work" \
  --unlabelled "$corpora/unlabelled/notes.jsonl" --dropout-passes 10 --out consumer/default_bundle
