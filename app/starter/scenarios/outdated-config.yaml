description: The status is written before the work that it reports, so one fault leaves the ConfigMap outdated.

objects:
  - crd.yaml
  - apiVersion: example.com/v1
    kind: Website
    metadata: {name: home}
    spec: {greeting: hello}

controllers:
  - use: website
    with: {publishFirst: false}

# What users may do, at any moment. Crashes, API errors and stale caches need no mention: they are on by default.
edits:
  budget: 2
  anyOf:
    - {patch: Website/home, merge: {spec: {greeting: welcome}}}
    - {patch: Website/home, merge: {spec: {greeting: hello}}}

properties:
  - name: greeting-is-published
    forEach: Website
    eventuallyAlways: object('ConfigMap', self.metadata.name).data.greeting == self.spec.greeting

expect: {violates: [greeting-is-published]}

variants:
  fixed:
    set: {"controllers[0].with.publishFirst": true}
    expect: holds
