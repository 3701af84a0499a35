description: An operator under edits, crashes, cache lag and garbage collection. twin.pml is the same system for SPIN.
kinds: [Mirror.bench.settle.dev]
objects:
  - {kind: Mirror, metadata: {name: m0}, spec: {value: a}}
  - {kind: Mirror, metadata: {name: m1}, spec: {value: a}}
  - {kind: Mirror, metadata: {name: m2}, spec: {value: a}}
controllers: [{use: mirror}]
edits:
  budget: 3
  anyOf:
    - {patch: Mirror/m0, merge: {spec: {value: a}}}
    - {patch: Mirror/m0, merge: {spec: {value: b}}}
    - {delete: Mirror/m0}
    - {patch: Mirror/m1, merge: {spec: {value: a}}}
    - {patch: Mirror/m1, merge: {spec: {value: b}}}
    - {delete: Mirror/m1}
    - {patch: Mirror/m2, merge: {spec: {value: a}}}
    - {patch: Mirror/m2, merge: {spec: {value: b}}}
    - {delete: Mirror/m2}
faults: {crashes: 1, apiErrors: 0}
properties:
  - name: safe
    forEach: Mirror
    always: "!has(self.status) || exists('ConfigMap', self.metadata.name)"
  - name: live
    eventuallyAlways: >-
      objects('ConfigMap').size() == objects('Mirror').size() &&
      objects('Mirror').all(m, m.status.value == m.spec.value &&
                               object('ConfigMap', m.metadata.name).data.value == m.spec.value)
