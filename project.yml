title: spacy-wsd
description: >
  Read the abbreviations in a site's notes: expand them at once, adapt to the notes, review, audit
  and package. The variables point at the demo corpus. For your own files, set them after the
  project's folder: `spacy project run start . --vars.notes my_notes`.

vars:
  notes: corpora/demo/notes.jsonl
  # Notes of other patients. `evaluate` needs them labelled, and `audit` does not.
  test: corpora/demo/test.jsonl
  # Your own senses table and cues. With none, and no labels, the terms are the glossary's.
  senses: ""
  cues: ""
  # For `discover`: someone else's list of terms and senses.
  inventory: ""
  base: "blank:en"
  workspace: output/workspace.db
  audit: output/audit.db
  name: wsd
  version: 0.0.1
  casi: corpora/casi/AnonymizedClinicalAbbreviationsAndAcronymsDataSet.txt
  msh: corpora/msh/MSHCorpus
  n_process: 2

directories: [output, output/packages]

assets:
  - dest: ${vars.casi}
    url: https://conservancy.umn.edu/bitstream/handle/11299/137703/AnonymizedClinicalAbbreviationsAndAcronymsDataSet.txt
    description: CASI, clinical abbreviations from the University of Minnesota (Moon and others, 2012)
  - dest: ${vars.msh}
    description: MSH WSD (Jimeno-Yepes and others, 2011). Get it from the NLM with a UMLS account.

workflows:
  start: [glossary-expand, glossary-apply]
  all: [train, evaluate, package]
  review: [annotate, train, evaluate, package]
  demo: [demo-glossary, demo-train]
  casi: [casi-split, casi-train, casi-evaluate]
  msh: [msh-split, msh-train, msh-evaluate]
  benchmark: [simulate, compare, learning]

# No step lists outputs, so none is skipped: the lock file would not notice an upgraded spacy-wsd.
commands:
  - name: glossary-expand
    help: Spell out the notes' abbreviations, with the glossary alone.
    script:
      - python -m spacy_wsd expand glossary:en "${vars.notes}" -o output/glossary-expanded.jsonl

  - name: glossary-apply
    help: Write the sense of every mention in the notes, with the glossary alone.
    script:
      - python -m spacy_wsd apply glossary:en "${vars.notes}" -o output/glossary-mentions.csv

  - name: discover
    help: Propose a senses table from the notes.
    script:
      - >-
        python -m spacy_wsd discover "${vars.notes}" --inventory "${vars.inventory}"
        -o output/senses.csv

  - name: annotate
    help: Review and teach in the browser. The answers are kept in the workspace.
    script:
      - >-
        python scripts/workspace.py annotate "${vars.workspace}" output/model "${vars.notes}"
        --senses "${vars.senses}" --cues "${vars.cues}" --base "${vars.base}"

  - name: train
    help: Adapt to the notes or, once `annotate` has made a workspace, train from that.
    script:
      - >-
        python scripts/workspace.py train "${vars.workspace}" output/model "${vars.notes}"
        --senses "${vars.senses}" --cues "${vars.cues}" --base "${vars.base}"

  - name: evaluate
    help: Score the trained pipeline on the labelled test notes.
    script:
      - python -m spacy_wsd evaluate output/model "${vars.test}" -o output/scores.json

  - name: audit
    help: Audit the trained pipeline on the test notes in the browser, and write a report.
    script:
      - python scripts/workspace.py audit "${vars.audit}" output/model "${vars.test}"
      - python -m spacy_wsd export "${vars.audit}" --report output/report.html --overwrite

  - name: expand
    help: Spell out the notes' abbreviations, with the trained pipeline.
    script:
      - python -m spacy_wsd expand output/model "${vars.notes}" -o output/expanded.jsonl

  - name: apply
    help: Write the sense of every mention in the notes, with the trained pipeline.
    script:
      - python -m spacy_wsd apply output/model "${vars.notes}" -o output/mentions.csv

  - name: show
    help: Print what the trained pipeline makes of a few sentences, and why.
    script:
      - >-
        python scripts/show.py output/model
        "Sats 97% on RA."
        "RA flare, on methotrexate."
        "PT 14.2, INR 1.3; PT to see for gait training."
        "Dysuria and left CVA tenderness."
        "Caught a cold last week, still has a cough."
        "History of MS."

  - name: package
    help: Make the trained pipeline a package that pip can install.
    script:
      - >-
        python -m spacy package output/model output/packages
        --name "${vars.name}" --version "${vars.version}" --force

  - name: demo-glossary
    help: Read two sentences with the glossary alone.
    script:
      - >-
        python scripts/show.py glossary:en
        "Pt c/o CP and SOB, sats 97% on RA."
        "Hx of RA, on MTX."

  - name: demo-train
    help: Measure what notes, answers and cues add, on the demo corpus.
    script:
      - python scripts/demo.py corpora/demo output/demo

  - name: casi-split
    help: Split CASI, 80 to 20. Download it first, with `spacy project assets`.
    script:
      - python scripts/split.py "${vars.casi}" output/casi

  - name: casi-train
    help: Train on CASI.
    script:
      - python -m spacy_wsd train output/casi/train.jsonl -o output/casi/model

  - name: casi-evaluate
    help: Score on the rest of CASI.
    script:
      - >-
        python -m spacy_wsd evaluate output/casi/model output/casi/test.jsonl
        -o output/casi/scores.json

  - name: msh-split
    help: Split MSH WSD by abstract, 80 to 20.
    script:
      - python scripts/split.py "${vars.msh}" output/msh

  - name: msh-train
    help: Train on MSH WSD.
    script:
      - python -m spacy_wsd train output/msh/train.jsonl -o output/msh/model

  - name: msh-evaluate
    help: Score on the rest of MSH WSD.
    script:
      - >-
        python -m spacy_wsd evaluate output/msh/model output/msh/test.jsonl
        -o output/msh/scores.json

  - name: simulate
    help: Draw learning curves on MSH WSD, with simulated experts. A stopped run resumes.
    script:
      - >-
        python -m spacy_wsd simulate "${vars.msh}" --min-mentions 100 --n-process ${vars.n_process}
        -o output/msh/simulate

  - name: compare
    help: Compare supervised classifiers on MSH WSD. A stopped run resumes.
    script:
      - python -m spacy_wsd compare "${vars.msh}" -o output/msh/compare

  - name: learning
    help: Measure the whole MSH table, on the corpora under WSD_CORPORA. A stopped run resumes.
    script:
      - python benchmarks/learning.py --corpus msh --n-process ${vars.n_process}
