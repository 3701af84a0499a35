description: A retry on a lagging cache makes a second request for one revision, and two requests halt the issuance.
source: https://github.com/cert-manager/cert-manager/issues/4956
kinds: [Certificate.cert-manager.io, CertificateRequest.cert-manager.io]
objects:
  - {kind: Certificate, metadata: {name: web}, status: {conditions: [{type: Issuing, status: "True"}]}}
controllers: [{use: cert-manager-requests}]
properties:
  - name: one-request-per-revision
    forEach: CertificateRequest
    always: objects('CertificateRequest').exists_one(r, r.metadata.labels == self.metadata.labels)
  - {name: is-issued, forEach: Certificate, eventuallyAlways: self.status.revision == 1}
expect: {violates: [one-request-per-revision, is-issued, reconciles-succeed]}
variants:
  no-lag:
    set: {faults.cacheLag: 0}
    expect: holds
  fixed:
    description: Names the request after the Certificate and the revision.
    set: {"controllers[0].with.stableNames": true}
    expect: holds
