{{- if eq .Values.certificates.source "cert-manager" }}
{{- $apiserver := dict "root" . "component" "apiserver" }}
{{- $issuer := .Values.certificates.issuerRef }}
{{- if not $issuer }}
{{- $issuer = dict "kind" "Issuer" "name" "brupop-authority" }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "brupop.metadata" (merge (dict "name" "brupop-bootstrap") $apiserver) }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "brupop.metadata" (merge (dict "name" "brupop-authority") $apiserver) }}
spec:
  isCA: true
  commonName: brupop-authority
  secretName: brupop-authority
  duration: 87600h0m0s
  privateKey:
    algorithm: ECDSA
    # A renewal keeps the key, so that certificates and trust on either side of it still match.
    rotationPolicy: Never
  issuerRef: { kind: Issuer, name: brupop-bootstrap }
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "brupop.metadata" (merge (dict "name" "brupop-authority") $apiserver) }}
spec:
  ca: { secretName: brupop-authority }
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "brupop.metadata" (merge (dict "name" "brupop-serving") $apiserver) }}
spec:
  secretName: brupop-serving-tls
  dnsNames:
    - brupop-apiserver.{{ include "brupop.namespace" . }}.svc
  usages: [digital signature, server auth]
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    {{- toYaml $issuer | nindent 4 }}
{{- end }}
