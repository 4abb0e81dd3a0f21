# An earlier run's objects, each with a `phenotype` from your model: --set phenotype.model=FILE
#
# Or from a cut-off: --set "phenotype.rules={positive: dab_mean >= 0.2}" --set phenotype.otherwise=negative
stages:
  - name: classify
    steps:
      - {op: classify_objects, in: objects, out: phenotype}
outputs:
  objects: objects
