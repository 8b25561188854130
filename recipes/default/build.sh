#!/usr/bin/env bash
# Makes the default bundle, and the large one in WORK/large, as docs/model-card.md describes them.
# Usage, from the repository's root: build.sh CORPORA VOCABULARIES WORK
set -euo pipefail
corpora=$1 vocabularies=$2 work=$3 here=recipes/default
labelled=("$corpora"/{clinical,wards}/train.jsonl "$here/notes.jsonl")
calibration=("$corpora"/{clinical,wards}/calibration.jsonl)

# The large model.
python "$here/gather_names.py" "$vocabularies" "$work/listed-names"
notesieve train "${labelled[@]}" --encoder answerdotai/ModernBERT-base --names "$work/listed-names" --swap-share 0.12 \
  --roughen 0.05 --epochs 2 --batch-tokens 1024 --learning-rate 1e-4 --warm-up 0.06 --out "$work/teacher"
notesieve fit "${calibration[@]}" --ner "$work/teacher" --definitions "$here/definitions.toml" --out "$work/large"

# The small model learns the task from clean notes first, and then from all the notes and the large model.
notesieve train "$corpora/clinical/train.jsonl" "$here/notes.jsonl" --names "$here/names" --epochs 8 --out "$work/pupil"
python "$here/gather_names.py" "$vocabularies" "$work/all-names" "${labelled[@]}" "$here/notes"
python "$here/pick_passages.py" "$corpora" >"$work/passages.jsonl"
notesieve train "${labelled[@]}" "$here/notes" --encoder "$work/pupil" --names "$work/all-names" --roughen 0.05 \
  --teacher "$work/teacher" --unlabelled "$work/passages.jsonl" \
  --epochs 4 --batch-tokens 1024 --learning-rate 2.5e-4 --warm-up 0.05 --out "$work/student"

# The default model is the small one, pruned. The picked passages are given twice, since whole reports repeat themselves.
python "$here/pick_passages.py" "$corpora" --all >"$work/all.jsonl"
python -m recipes.default.prune "$work/student" --labelled "${labelled[@]}" "$here/notes" --names "$work/all-names" \
  --unlabelled "$work"/{passages,passages,all}.jsonl --out "$work/pruned"
notesieve fit "${calibration[@]}" --ner "$work/pruned" --unlabelled "$corpora/unlabelled/notes.jsonl" \
  --definitions "$here/definitions.toml" --out consumer/default_bundle
