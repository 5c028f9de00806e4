apiVersion: v2
name: bottlerocket-update-operator
description: brupop-ts, a Kubernetes operator that updates Bottlerocket nodes in place
type: application
version: 0.1.0
appVersion: 0.1.0
