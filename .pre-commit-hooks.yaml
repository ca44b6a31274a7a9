- id: tensortrail
  name: tensortrail
  description: Finds view, softmax and device faults in PyTorch code
  entry: tensortrail --check
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
