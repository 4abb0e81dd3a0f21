# The shape of each of your own objects, from --labels or --objects, and five statistics of every channel under it
#
# The values are the file's own. For some channels alone: --set "statistics.channels=[CD3, CD8]"
tissue: all
max_object_size: 256px
stages:
  - name: measure
    steps:
      - {op: shape_features, in: labels}
      - {op: channel_stats, in: labels, out: statistics}
outputs:
  objects: labels
