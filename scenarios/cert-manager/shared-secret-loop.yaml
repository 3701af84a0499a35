description: Two Certificates that name one Secret reissue into it in turn, for ever.
source: https://github.com/cert-manager/cert-manager/issues/2941
kinds: [Certificate.cert-manager.io, CertificateRequest.cert-manager.io]
controllers: [{use: cert-manager-secrets}]
actors:
  - name: issuer
    forEach: CertificateRequest
    when: "!has(self.status)"
    patch: self
    subresource: status
    merge: {status: {conditions: [{type: Ready, status: "True"}]}}
edits:
  inOrder:
    - create: {kind: Certificate, metadata: {name: b}, spec: {dnsName: b.example.com, secretName: tls}}
    - create: {kind: Certificate, metadata: {name: a}, spec: {dnsName: a.example.com, secretName: tls}}
expect: {violates: [settles]}
variants:
  one-certificate:
    set: {edits.budget: 1}
    expect: holds
  fixed:
    description: Only the Secret's owner issues.
    set: {"controllers[0].with.onlyOwnerIssues": true}
    expect: holds
