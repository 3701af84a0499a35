description: The three ways to delete an owner, and a dependent with two owners.
objects:
  - {kind: ConfigMap, metadata: {name: owner}}
  - {kind: Secret, metadata: {name: other}}
  - kind: ConfigMap
    metadata: {name: child, ownerReferences: [{kind: ConfigMap, name: owner, blockOwnerDeletion: true}]}
  - kind: ConfigMap
    metadata: {name: grandchild, ownerReferences: [{kind: ConfigMap, name: child, blockOwnerDeletion: true}]}
  - kind: ConfigMap
    metadata: {name: shared, ownerReferences: [{kind: ConfigMap, name: owner}, {kind: Secret, name: other}]}
edits:
  inOrder:
    - {delete: ConfigMap/owner, propagation: Background}
properties:
  - {name: owner-goes-last, always: "exists('ConfigMap', 'owner') || !exists('ConfigMap', 'grandchild')"}
  - {name: dependents-go, eventuallyAlways: "exists('ConfigMap', 'owner') == exists('ConfigMap', 'grandchild')"}
  - {name: dependents-stay, always: "exists('ConfigMap', 'child')"}
  - name: the-other-owner-keeps-it
    eventuallyAlways: >-
      object('ConfigMap', 'shared').metadata.ownerReferences.size() == (exists('ConfigMap', 'owner') ? 2 : 1)
expect: {violates: [owner-goes-last, dependents-stay]}
variants:
  foreground:
    set: {"edits.inOrder[0].propagation": Foreground}
    expect: {violates: [dependents-stay]}
  orphan:
    set: {"edits.inOrder[0].propagation": Orphan}
    expect: {violates: [owner-goes-last, dependents-go]}
  held:
    set: {"edits.inOrder[0].propagation": Foreground, "objects[3].metadata.finalizers": [example.com/hold]}
    expect: {violates: [deletes-finish, the-other-owner-keeps-it]}
  event:
    description: The collector does not watch Events.
    set:
      "objects[5]": {kind: Event, metadata: {name: e, ownerReferences: [{kind: ConfigMap, name: owner}]}}
      "properties[4]": {name: the-event-stays, always: "exists('Event', 'e')"}
    expect: {violates: [owner-goes-last, dependents-stay]}
  recreated:
    description: A new owner of the same name does not save the old one's dependents.
    set: {"edits.inOrder[1]": {create: {kind: ConfigMap, metadata: {name: owner}}}}
    expect: {violates: [owner-goes-last, dependents-go, dependents-stay, the-other-owner-keeps-it]}
