apiVersion: v2
name: bottlerocket-shadow
description: The custom resource definitions of brupop-ts
type: application
version: 0.1.0
appVersion: 0.1.0
