# Written by `npm run generate`. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/part-of: brupop
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    brupop.bottlerocket.aws/schema-revision: "1"
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/part-of: brupop
  name: bottlerocketshadows.brupop.bottlerocket.aws
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: brupop-apiserver
          namespace: brupop-bottlerocket-aws
          path: /crdconvert
          port: 443
      conversionReviewVersions:
        - v1
  group: brupop.bottlerocket.aws
  names:
    kind: BottlerocketShadow
    plural: bottlerocketshadows
    shortNames:
      - brs
    singular: bottlerocketshadow
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .status.current_state
          name: State
          type: string
        - jsonPath: .status.current_version
          name: Version
          type: string
        - jsonPath: .spec.state
          name: Target State
          type: string
        - jsonPath: .spec.version
          name: Target Version
          type: string
        - jsonPath: .status.crash_count
          name: Crash Count
          type: integer
        - jsonPath: .status.reason
          name: Reason
          type: string
        - jsonPath: .status.message
          name: Message
          type: string
        - jsonPath: .status.policy
          name: Policy
          priority: 1
          type: string
      name: v2
      schema:
        openAPIV3Schema:
          description: The update state of one Bottlerocket node. The operator creates, writes and deletes it.
          properties:
            spec:
              description: What the controller asks of the node.
              properties:
                attempt:
                  description: The attempt under way, or else the last one.
                  properties:
                    after:
                      description: The failed attempt whose slot this one has taken over.
                      type: string
                    after_reboot:
                      description: The hook owed after the reboot, whatever becomes of the policy.
                      properties:
                        cronJob:
                          description: The CronJob's name.
                          type: string
                        namespace:
                          description: The CronJob's namespace.
                          type: string
                      required:
                        - namespace
                        - cronJob
                      type: object
                    baseline:
                      description: The node's pods before the drain.
                      properties:
                        blocked:
                          description: UIDs of pods whose PodDisruptionBudget allowed nothing. They go first.
                          items:
                            type: string
                          type: array
                        daemons:
                          description: The DaemonSet pods that were ready.
                          items:
                            properties:
                              container:
                                description: The ID of a container; a new one shows that the pod has restarted.
                                type: string
                              owner:
                                description: The DaemonSet's UID.
                                type: string
                            required:
                              - owner
                              - container
                            type: object
                          type: array
                        tolerating:
                          description: UIDs of pods that tolerate the cordon, to tell them from replacements.
                          items:
                            type: string
                          type: array
                        workloads:
                          description: The workloads that had pods to evict.
                          items:
                            properties:
                              name:
                                description: Its kind, namespace and name.
                                type: string
                              owner:
                                description: The UID of the pods' controller.
                                type: string
                              ready:
                                description: Its ready pods in the whole cluster.
                                type: integer
                              unready:
                                description: Its other pods.
                                type: integer
                            required:
                              - owner
                              - name
                              - ready
                              - unready
                            type: object
                          type: array
                      required:
                        - workloads
                        - daemons
                        - blocked
                        - tolerating
                      type: object
                    blames_release:
                      description: The failure counts against the version.
                      type: boolean
                    boot_failures:
                      description: How many of them came after a reboot into this version.
                      type: integer
                    boot_id:
                      description: The boot that the attempt is to end.
                      type: string
                    cause:
                      description: The reason for which it failed or was cancelled.
                      type: string
                    failures:
                      description: Failures since the last success or retry, this one included.
                      type: integer
                    from_version:
                      description: The version that ran before.
                      maxLength: 64
                      pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                      type: string
                    hold:
                      description: "Why the slot is kept regardless of the phase: a reboot may land or has not ended, or health is owed."
                      enum:
                        - Reboot
                        - Health
                      type: string
                    hooks_done:
                      description: The hooks that have succeeded.
                      items:
                        enum:
                          - beforeDrain
                          - afterReboot
                        type: string
                      type: array
                    id:
                      description: Unique in the cluster.
                      type: string
                    ignore_waves:
                      description: Stage the version although the host's wave has not come.
                      type: boolean
                    inherited:
                      description: The attempt was found under way, so a reboot may have been sent without a claim on record.
                      enum:
                        - Upstream
                        - LostShadow
                      type: string
                    message:
                      description: The cause in a sentence.
                      type: string
                    number:
                      description: Counts the attempts of this shadow.
                      type: integer
                    obstacle:
                      description: The UID of the pod that stopped the drain.
                      type: string
                    obstacle_budget:
                      description: That pod's PodDisruptionBudget showed that it allowed nothing.
                      type: boolean
                    outcome:
                      description: How it ended.
                      enum:
                        - Succeeded
                        - Failed
                        - Cancelled
                      type: string
                    phase:
                      description: The step under way.
                      enum:
                        - Staging
                        - Staged
                        - Preparing
                        - Draining
                        - Rebooting
                        - Monitoring
                        - Ended
                      type: string
                    policy:
                      description: The policy that asked for it.
                      type: string
                    purpose:
                      description: Why it was asked for.
                      enum:
                        - Update
                        - Expedite
                        - Rollback
                      type: string
                    recorded:
                      description: The attempt is in the history.
                      type: boolean
                    times:
                      description: When each step was reached.
                      properties:
                        cordoned:
                          description: The drain began.
                          maxLength: 64
                          type: string
                        drained:
                          description: The last pod had left.
                          maxLength: 64
                          type: string
                        ended:
                          description: The outcome was decided.
                          maxLength: 64
                          type: string
                        excluded:
                          description: The node was seen excluded from load balancers.
                          maxLength: 64
                          type: string
                        healthy:
                          description: The health checks began to pass.
                          maxLength: 64
                          type: string
                        hooked:
                          description: The `afterReboot` hook was started.
                          maxLength: 64
                          type: string
                        permitted:
                          description: The permit was written.
                          maxLength: 64
                          type: string
                        returned:
                          description: The Node showed a new boot and Ready.
                          maxLength: 64
                          type: string
                        slot:
                          description: The slot was taken.
                          maxLength: 64
                          type: string
                        staged:
                          description: The image was confirmed as written.
                          maxLength: 64
                          type: string
                        started:
                          description: Staging was ordered.
                          maxLength: 64
                          type: string
                        waited:
                          description: What had to be waited for before any eviction was over.
                          maxLength: 64
                          type: string
                      required:
                        - started
                      type: object
                    version:
                      description: The version to install.
                      maxLength: 64
                      pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                      type: string
                  required:
                    - id
                    - number
                    - phase
                    - version
                    - from_version
                    - boot_id
                    - policy
                    - purpose
                    - times
                    - failures
                  type: object
                  x-kubernetes-map-type: atomic
                permit:
                  description: Leave to reboot once. The agent has to claim it first.
                  properties:
                    attempt:
                      description: The attempt that may reboot the node once.
                      maxLength: 128
                      type: string
                    boot_id:
                      description: The boot that may be ended.
                      maxLength: 128
                      type: string
                    node_uid:
                      description: The Node that was seen cordoned and drained.
                      maxLength: 128
                      type: string
                    resend_after_ms:
                      description: How long a requested reboot may take to land before the agent asks again.
                      type: integer
                  required:
                    - attempt
                    - node_uid
                    - boot_id
                    - resend_after_ms
                  type: object
                  x-kubernetes-map-type: atomic
                previous_version:
                  description: The version that ran before the last update; a rollback goes there.
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                  type: string
                state:
                  description: The state that the node is asked to be in.
                  enum:
                    - Idle
                    - StagedAndPerformedUpdate
                    - RebootedIntoUpdate
                    - MonitoringUpdate
                    - ErrorReset
                  type: string
                state_transition_timestamp:
                  description: When `state` last changed.
                  maxLength: 64
                  nullable: true
                  type: string
                version:
                  description: The version that the node is asked to run.
                  maxLength: 64
                  nullable: true
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                  type: string
              required:
                - state
              type: object
            status:
              description: Where the node stands.
              nullable: true
              properties:
                claim:
                  description: The agent's last claim on a permit.
                  properties:
                    attempt:
                      description: The attempt whose permit was claimed.
                      maxLength: 128
                      type: string
                    boot_id:
                      description: The boot that may be ended.
                      maxLength: 128
                      type: string
                    stage:
                      description: "Claimed: may activate. RebootRequested: armed, and a reboot may have been sent. Released: none was, and not armed."
                      enum:
                        - Claimed
                        - RebootRequested
                        - Released
                      type: string
                    time:
                      description: When this stage was last recorded, by the apiserver's clock.
                      maxLength: 64
                      type: string
                  required:
                    - attempt
                    - boot_id
                    - stage
                    - time
                  type: object
                  x-kubernetes-map-type: atomic
                conditions:
                  description: UpToDate and Progressing.
                  items:
                    properties:
                      lastTransitionTime:
                        description: When `status` last changed.
                        maxLength: 64
                        type: string
                      message:
                        description: Why, in a sentence.
                        type: string
                      observedGeneration:
                        description: The generation that this condition was worked out from.
                        type: integer
                      reason:
                        description: Why, in one word.
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: What the condition is about.
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                  type: array
                crash_count:
                  description: Failed attempts since the last success or retry.
                  minimum: 0
                  type: integer
                current_state:
                  description: The state that the node is in.
                  enum:
                    - Idle
                    - StagedAndPerformedUpdate
                    - RebootedIntoUpdate
                    - MonitoringUpdate
                    - ErrorReset
                  type: string
                current_version:
                  description: The version that the host runs.
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                  type: string
                host:
                  description: What the agent last said of the host.
                  properties:
                    arch:
                      description: The processor architecture.
                      maxLength: 128
                      type: string
                    armed:
                      description: Any reboot would start the other partition, or the agent cannot rule it out.
                      type: boolean
                    boot_id:
                      description: The boot that these facts are about.
                      maxLength: 128
                      type: string
                    busy:
                      description: Somebody else holds the host's update lock.
                      type: boolean
                    check_error:
                      description: Why update checks are failing.
                      maxLength: 512
                      type: string
                    claiming:
                      description: The attempt for which this agent has sent, or may yet send, a reboot.
                      maxLength: 128
                      type: string
                    error:
                      description: The last order that failed.
                      properties:
                        attempt:
                          description: The attempt that the agent could not carry out.
                          maxLength: 128
                          type: string
                        cause:
                          description: The step that failed.
                          enum:
                            - NotOffered
                            - StageFailed
                            - ActivateFailed
                          type: string
                        message:
                          description: What the host said.
                          maxLength: 512
                          type: string
                      required:
                        - attempt
                        - cause
                        - message
                      type: object
                    first_offered:
                      additionalProperties:
                        maxLength: 64
                        type: string
                      description: When each offered release above the running one was first reported, by the apiserver's clock.
                      type: object
                    offered:
                      description: The releases that the host's own waves offer it, newest first. Absent until a check has succeeded.
                      items:
                        maxLength: 64
                        pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                        type: string
                      maxItems: 200
                      type: array
                    protocol:
                      description: The agent protocol that the agent speaks.
                      minimum: 1
                      type: integer
                    sequence:
                      description: Rises with each report, so that a late one cannot overwrite a newer one.
                      type: integer
                    settings:
                      description: The host's own update settings, never the agent's temporary ones.
                      properties:
                        ignore_waves:
                          description: The host's `settings.updates.ignore-waves`.
                          type: boolean
                        version_lock:
                          description: The host's `settings.updates.version-lock`.
                          maxLength: 128
                          type: string
                      required:
                        - version_lock
                        - ignore_waves
                      type: object
                    settings_changed:
                      description: The agent may have changed the host settings, and has yet to put `settings` back.
                      type: boolean
                    staged:
                      description: The version confirmed as written to the other partition in this boot.
                      maxLength: 64
                      pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                      type: string
                    variant:
                      description: The Bottlerocket variant.
                      maxLength: 128
                      type: string
                  required:
                    - protocol
                    - boot_id
                    - variant
                    - arch
                    - settings
                    - sequence
                  type: object
                  x-kubernetes-map-type: atomic
                message:
                  description: The reason in a sentence.
                  type: string
                policy:
                  description: The policy that the node follows.
                  type: string
                reason:
                  description: What the node is doing or waiting for, in one word.
                  type: string
                state_transition_failure_timestamp:
                  description: When the last of them failed.
                  maxLength: 64
                  nullable: true
                  type: string
                target_version:
                  description: The version that the host would choose; the running one if none.
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                  type: string
              type: object
          required:
            - spec
          type: object
      served: true
      storage: true
      subresources:
        status: {}
    - additionalPrinterColumns:
        - jsonPath: .status.current_state
          name: State
          type: string
        - jsonPath: .status.current_version
          name: Version
          type: string
        - jsonPath: .spec.state
          name: Target State
          type: string
        - jsonPath: .spec.version
          name: Target Version
          type: string
      name: v1
      schema:
        openAPIV3Schema:
          description: The update state of one Bottlerocket node. The operator creates, writes and deletes it.
          properties:
            spec:
              description: What the controller asks of the node.
              properties:
                state:
                  description: The state that the node is asked to be in.
                  enum:
                    - Idle
                    - StagedUpdate
                    - PerformedUpdate
                    - RebootedIntoUpdate
                    - MonitoringUpdate
                  type: string
                state_transition_timestamp:
                  description: When `state` last changed.
                  maxLength: 64
                  nullable: true
                  type: string
                version:
                  description: The version that the node is asked to run.
                  maxLength: 64
                  nullable: true
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                  type: string
              required:
                - state
              type: object
            status:
              description: Where the node stands.
              nullable: true
              properties:
                current_state:
                  description: The state that the node is in.
                  enum:
                    - Idle
                    - StagedUpdate
                    - PerformedUpdate
                    - RebootedIntoUpdate
                    - MonitoringUpdate
                  type: string
                current_version:
                  description: The version that the host runs.
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                  type: string
                target_version:
                  description: The version that the host would choose; the running one if none.
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                  type: string
              type: object
          required:
            - spec
          type: object
      served: true
      storage: false
      subresources:
        status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    brupop.bottlerocket.aws/schema-revision: "1"
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/part-of: brupop
  name: bottlerocketupdatepolicies.brupop.bottlerocket.aws
spec:
  group: brupop.bottlerocket.aws
  names:
    kind: BottlerocketUpdatePolicy
    plural: bottlerocketupdatepolicies
    shortNames:
      - brp
    singular: bottlerocketupdatepolicy
  scope: Cluster
  versions:
    - additionalPrinterColumns:
        - jsonPath: .status.phase
          name: Phase
          type: string
        - jsonPath: .status.version
          name: Version
          type: string
        - jsonPath: .status.progress
          name: Updated
          type: string
        - jsonPath: .status.message
          name: Message
          type: string
        - jsonPath: .spec.priority
          name: Priority
          priority: 1
          type: integer
        - jsonPath: .status.nextOpening
          name: Next Opening
          priority: 1
          type: string
        - jsonPath: .status.estimatedFinish
          name: Finish
          priority: 1
          type: string
        - jsonPath: .metadata.creationTimestamp
          name: Age
          priority: 1
          type: date
      name: v1
      schema:
        openAPIV3Schema:
          description: Which version a set of Bottlerocket nodes should run, and how fast and when they may get there.
          properties:
            spec:
              default: {}
              description: What you ask for. Every field is optional.
              properties:
                budget:
                  description: How many nodes may be disrupted at once.
                  properties:
                    maxUnavailable:
                      description: "How many of the policy's nodes may be disrupted at once: a count, `unlimited`, or a percentage, rounded down but at least 1. Default: share the `max_concurrent_updates` budget with other policies."
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - message: must be a count from 1, a percentage from 1% to 100%, or unlimited; to stop updates, set paused
                          rule: "type(self) == int ? self >= 1 && self < 1000000000 : self.matches(r'(?i)^ *([1-9]\\d{0,8}|([1-9]\\d?|100) ?%|unlimited) *$')"
                    topologyKey:
                      description: A node label. All nodes disrupted at one moment share one value of it.
                      maxLength: 317
                      type: string
                      x-kubernetes-validations:
                        - message: must be a label key such as topology.kubernetes.io/zone
                          rule: self.matches(r'^([a-z0-9][-a-z0-9.]*[/])?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$')
                  type: object
                canary:
                  description: Try each release on a few nodes first.
                  properties:
                    nodes:
                      description: "How many nodes get a release before the rest. Default: 1."
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - message: must be a count from 1
                          rule: "type(self) == int ? self >= 1 && self < 1000000000 : self.matches(r'^ *[1-9]\\d{0,8} *$')"
                    soak:
                      description: "How long the rest wait after the last canary has succeeded. Default: `0s`."
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - message: must be a duration with a unit, such as 90s, 1h30m or 7d
                          rule: "type(self) == int ? self == 0 : self.matches(r'^ *(0 *|((\\d{1,9}(?:\\.\\d{1,9})?) ?(ms|[wdhms]) *){1,6})$')"
                  type: object
                drain:
                  description: How a node is emptied.
                  properties:
                    barePods:
                      description: "For a pod that no controller would recreate: `Postpone` the node (the default), or `Evict` the pod."
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                        - message: must be Postpone or Evict
                          rule: self.matches(r'(?i)^ *(Postpone|Evict) *$')
                    loadBalancerWait:
                      description: "If above zero, exclude the node from load balancers and wait this long before the drain. Default: `exclude_from_lb_wait_time_in_sec`."
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - message: must be a duration with a unit, such as 90s, 1h30m or 7d
                          rule: "type(self) == int ? self == 0 : self.matches(r'^ *(0 *|((\\d{1,9}(?:\\.\\d{1,9})?) ?(ms|[wdhms]) *){1,6})$')"
                    noRoom:
                      description: "When the CPU and memory requests of a node's pods do not fit on the other nodes: `Postpone` the node (the default), or `Evict` them anyway."
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                        - message: must be Postpone or Evict
                          rule: self.matches(r'(?i)^ *(Postpone|Evict) *$')
                    postponeFor:
                      description: Leave a node alone, uncordoned, while it runs a pod with these labels.
                      properties:
                        matchExpressions:
                          description: Requirements that must all hold.
                          items:
                            properties:
                              key:
                                description: The label.
                                maxLength: 317
                                type: string
                                x-kubernetes-validations:
                                  - message: must be a label key such as topology.kubernetes.io/zone
                                    rule: self.matches(r'^([a-z0-9][-a-z0-9.]*[/])?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$')
                              operator:
                                description: How the label relates to `values`.
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                type: string
                              values:
                                description: The values for In and NotIn.
                                items:
                                  maxLength: 63
                                  type: string
                                  x-kubernetes-validations:
                                    - message: "must be a label value: letters, digits, and inside it - _ or ."
                                      rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                                maxItems: 256
                                type: array
                            required:
                              - key
                              - operator
                            type: object
                            x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist take none
                                rule: self.operator.endsWith('In') == (has(self.values) && size(self.values) > 0)
                          maxItems: 32
                          type: array
                        matchLabels:
                          additionalProperties:
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                              - message: "must be a label value: letters, digits, and inside it - _ or ."
                                rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                          description: Labels that must all have these values.
                          maxProperties: 64
                          type: object
                      type: object
                    timeout:
                      description: "When to give up a drain, uncordon the node and back off. Default: `15m`."
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                        - message: must be a duration above zero with a unit, such as 90s, 15m or 1h30m
                          rule: self.matches(r'^ *(0 *|((\d{1,9}(?:\.\d{1,9})?) ?(ms|[wdhms]) *){1,6})$') && self.matches(r'^ *(0+ ?[wdhms]+ *)*[0.]*[1-9]')
                    waitFor:
                      description: Cordon the node, and let some pods finish before anything is evicted.
                      properties:
                        selector:
                          description: The pods to wait for, by their labels.
                          properties:
                            matchExpressions:
                              description: Requirements that must all hold.
                              items:
                                properties:
                                  key:
                                    description: The label.
                                    maxLength: 317
                                    type: string
                                    x-kubernetes-validations:
                                      - message: must be a label key such as topology.kubernetes.io/zone
                                        rule: self.matches(r'^([a-z0-9][-a-z0-9.]*[/])?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$')
                                  operator:
                                    description: How the label relates to `values`.
                                    enum:
                                      - In
                                      - NotIn
                                      - Exists
                                      - DoesNotExist
                                    type: string
                                  values:
                                    description: The values for In and NotIn.
                                    items:
                                      maxLength: 63
                                      type: string
                                      x-kubernetes-validations:
                                        - message: "must be a label value: letters, digits, and inside it - _ or ."
                                          rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                                    maxItems: 256
                                    type: array
                                required:
                                  - key
                                  - operator
                                type: object
                                x-kubernetes-validations:
                                  - message: In and NotIn need values; Exists and DoesNotExist take none
                                    rule: self.operator.endsWith('In') == (has(self.values) && size(self.values) > 0)
                              maxItems: 32
                              type: array
                            matchLabels:
                              additionalProperties:
                                maxLength: 63
                                type: string
                                x-kubernetes-validations:
                                  - message: "must be a label value: letters, digits, and inside it - _ or ."
                                    rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                              description: Labels that must all have these values.
                              maxProperties: 64
                              type: object
                          type: object
                        timeout:
                          description: "How long to wait before evicting them too. Default: `1h`."
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                            - message: must be a duration above zero with a unit, such as 90s, 15m or 1h30m
                              rule: self.matches(r'^ *(0 *|((\d{1,9}(?:\.\d{1,9})?) ?(ms|[wdhms]) *){1,6})$') && self.matches(r'^ *(0+ ?[wdhms]+ *)*[0.]*[1-9]')
                      required:
                        - selector
                      type: object
                  type: object
                freezes:
                  description: Periods in which no drain starts, even inside a window.
                  items:
                    properties:
                      from:
                        description: "When the freeze begins: a time with its offset, or a date, which begins at 0:00 UTC."
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                          - message: must be a date such as 2027-11-25, or a time with its offset such as 2027-11-25T18:00:00Z or 2027-11-25T18:00+01:00
                            rule: self.matches(r'(?i)^ *(\d{4}-\d\d-\d\d)(?:[T ]([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?))? *$')
                      reason:
                        description: Shown on the nodes that wait.
                        maxLength: 256
                        type: string
                      until:
                        description: "When it ends: a time with its offset, or a date, which is included whole, in UTC."
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                          - message: must be a date such as 2027-11-25, or a time with its offset such as 2027-11-25T18:00:00Z or 2027-11-25T18:00+01:00
                            rule: self.matches(r'(?i)^ *(\d{4}-\d\d-\d\d)(?:[T ]([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?))? *$')
                    required:
                      - from
                      - until
                    type: object
                    x-kubernetes-validations:
                      - message: until must be later than from
                        rule: "!self.from.matches(r'^\\d{4}-\\d\\d-\\d\\d(T\\d\\d:\\d\\d:\\d\\d(Z|[+-]\\d\\d:\\d\\d))?$') || !self.until.matches(r'^\\d{4}-\\d\\d-\\d\\d(T\\d\\d:\\d\\d:\\d\\d(Z|[+-]\\d\\d:\\d\\d))?$') || timestamp(size(self.from) == 10 ? self.from + 'T00:00:00Z' : self.from) < timestamp(size(self.until) == 10 ? self.until + 'T23:59:59Z' : self.until)"
                  maxItems: 128
                  type: array
                health:
                  description: What must hold before the rollout moves on.
                  properties:
                    prometheus:
                      description: Gates. No node is disrupted while a query returns a series, or cannot be answered.
                      items:
                        properties:
                          query:
                            description: A PromQL query that returns no series when all is well.
                            maxLength: 4096
                            type: string
                            x-kubernetes-validations:
                              - message: must be a PromQL query
                                rule: self.matches(r'\S')
                          url:
                            description: The base URL of Prometheus, or of another server with its query API.
                            maxLength: 1024
                            type: string
                            x-kubernetes-validations:
                              - message: must be a URL such as http://prometheus.monitoring:9090
                                rule: self.matches(r'(?i)^ *https?:[/][/][^/ ]\S* *$')
                        required:
                          - url
                          - query
                        type: object
                      maxItems: 16
                      type: array
                    soak:
                      description: "How long a node must stay healthy before its slot is freed. Default: `0s`."
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - message: must be a duration with a unit, such as 90s, 1h30m or 7d
                          rule: "type(self) == int ? self == 0 : self.matches(r'^ *(0 *|((\\d{1,9}(?:\\.\\d{1,9})?) ?(ms|[wdhms]) *){1,6})$')"
                    timeout:
                      description: "How long a rebooted node and the evicted workloads may take to be healthy. Default: `10m`."
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                        - message: must be a duration above zero with a unit, such as 90s, 15m or 1h30m
                          rule: self.matches(r'^ *(0 *|((\d{1,9}(?:\.\d{1,9})?) ?(ms|[wdhms]) *){1,6})$') && self.matches(r'^ *(0+ ?[wdhms]+ *)*[0.]*[1-9]')
                  type: object
                hooks:
                  description: Jobs to run for each node. They are told the node and both versions.
                  properties:
                    afterReboot:
                      description: A Job that must succeed after the reboot, before the node's slot is freed.
                      properties:
                        cronJob:
                          description: A suspended CronJob, whose template the Job is made from.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                            - message: must be a Kubernetes name, in lower case
                              rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                        namespace:
                          description: The CronJob's namespace. The chart value `hooks.namespaces` must list it.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                            - message: must be a Kubernetes name, in lower case
                              rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      required:
                        - namespace
                        - cronJob
                      type: object
                    beforeDrain:
                      description: A Job that must succeed before the node is drained.
                      properties:
                        cronJob:
                          description: A suspended CronJob, whose template the Job is made from.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                            - message: must be a Kubernetes name, in lower case
                              rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                        namespace:
                          description: The CronJob's namespace. The chart value `hooks.namespaces` must list it.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                            - message: must be a Kubernetes name, in lower case
                              rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      required:
                        - namespace
                        - cronJob
                      type: object
                  type: object
                minNodeAge:
                  description: "Leave a node alone until it is this old. Default: `0s`."
                  x-kubernetes-int-or-string: true
                  x-kubernetes-validations:
                    - message: must be a duration with a unit, such as 90s, 1h30m or 7d
                      rule: "type(self) == int ? self == 0 : self.matches(r'^ *(0 *|((\\d{1,9}(?:\\.\\d{1,9})?) ?(ms|[wdhms]) *){1,6})$')"
                nodeSelector:
                  description: "The nodes that follow this policy, by their labels. Default: all."
                  properties:
                    matchExpressions:
                      description: Requirements that must all hold.
                      items:
                        properties:
                          key:
                            description: The label.
                            maxLength: 317
                            type: string
                            x-kubernetes-validations:
                              - message: must be a label key such as topology.kubernetes.io/zone
                                rule: self.matches(r'^([a-z0-9][-a-z0-9.]*[/])?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$')
                          operator:
                            description: How the label relates to `values`.
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            type: string
                          values:
                            description: The values for In and NotIn.
                            items:
                              maxLength: 63
                              type: string
                              x-kubernetes-validations:
                                - message: "must be a label value: letters, digits, and inside it - _ or ."
                                  rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                            maxItems: 256
                            type: array
                        required:
                          - key
                          - operator
                        type: object
                        x-kubernetes-validations:
                          - message: In and NotIn need values; Exists and DoesNotExist take none
                            rule: self.operator.endsWith('In') == (has(self.values) && size(self.values) > 0)
                      maxItems: 32
                      type: array
                    matchLabels:
                      additionalProperties:
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                          - message: "must be a label value: letters, digits, and inside it - _ or ."
                            rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                      description: Labels that must all have these values.
                      maxProperties: 64
                      type: object
                  type: object
                onFailure:
                  description: "When a version is halted: `Halt` (the default) leaves updated nodes on it; `RollBack` returns them to the version they came from, without waiting for a window."
                  maxLength: 64
                  type: string
                  x-kubernetes-validations:
                    - message: must be Halt or RollBack
                      rule: self.matches(r'(?i)^ *(Halt|RollBack) *$')
                paused:
                  description: "Start no eviction or reboot on these nodes. Default: false."
                  type: boolean
                priority:
                  description: "A node follows one policy: the highest priority, then the first name. Default: 0."
                  x-kubernetes-int-or-string: true
                  x-kubernetes-validations:
                    - message: must be a whole number
                      rule: "type(self) == int ? self > -10000000000 && self < 10000000000 : self.matches(r'^ *-?\\d{1,10} *$')"
                version:
                  description: Which release to install.
                  properties:
                    after:
                      description: Another policy that goes first. A release waits until that policy has a success with it, no halt and no eligible node left.
                      maxLength: 253
                      type: string
                      x-kubernetes-validations:
                        - message: must be a Kubernetes name, in lower case
                          rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    allowDowngrade:
                      description: "Let nodes above the target go down to it. A release that Bottlerocket recalls is left either way. Default: false."
                      type: boolean
                    deny:
                      description: Versions never to install, even if already staged.
                      items:
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                          - message: must be a whole version such as 1.26.0
                            rule: self.matches(r'(?i)^ *v?\d{1,9}\.\d{1,9}\.\d{1,9}([-+][-+.0-9a-z]+)? *$')
                      maxItems: 256
                      type: array
                    ignoreWaves:
                      description: "Install a release before Bottlerocket's waves have reached the host. Default: false."
                      type: boolean
                    minAge:
                      description: "How long ago the node, or two others, must first have been offered a release. Default: `0s`."
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - message: must be a duration with a unit, such as 90s, 1h30m or 7d
                          rule: "type(self) == int ? self == 0 : self.matches(r'^ *(0 *|((\\d{1,9}(?:\\.\\d{1,9})?) ?(ms|[wdhms]) *){1,6})$')"
                    target:
                      description: "`latest` (the default), a version such as `1.31.0`, or a range such as `~1.31` or `>=1.30 <1.33`."
                      maxLength: 128
                      type: string
                      x-kubernetes-validations:
                        - message: must be latest, a version such as 1.31.0, or a range such as ~1.31
                          rule: self.matches(r'(?i)^ *(latest *$|[<>=~^ ]*v?[0-9*x][-0-9a-z.*+^~<>=|, ]*$)')
                  type: object
                windows:
                  description: "When drains may start; work under way finishes. Default: the controller's schedule, which is always open unless set."
                  items:
                    properties:
                      days:
                        description: "The days on which the window opens, such as `Sat`, `sunday` or `Mon-Fri`. Default: every day."
                        items:
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                            - message: must be a day such as Sat or Saturday, or a range such as Mon-Fri
                              rule: self.matches(r'(?i)^ *(sun(day)?|mon(day)?|tue(s|sday)?|wed(nesday)?|thu(r|rs|rsday)?|fri(day)?|sat(urday)?)( *- *(sun(day)?|mon(day)?|tue(s|sday)?|wed(nesday)?|thu(r|rs|rsday)?|fri(day)?|sat(urday)?))? *$')
                        maxItems: 14
                        minItems: 1
                        type: array
                      duration:
                        description: How long it stays open, 7 days at most. Required with `start`; otherwise the default is the whole day.
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                          - message: must be a duration above zero with a unit, such as 90s, 15m or 1h30m
                            rule: self.matches(r'^ *(0 *|((\d{1,9}(?:\.\d{1,9})?) ?(ms|[wdhms]) *){1,6})$') && self.matches(r'^ *(0+ ?[wdhms]+ *)*[0.]*[1-9]')
                      start:
                        description: "When it opens, on the 24-hour clock. Default: `0:00`."
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                          - message: must be a time on the 24-hour clock, such as "2:00" or "22:30"
                            rule: self.matches(r'^ *([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d)? *$')
                      timeZone:
                        description: "An IANA time zone such as `Europe/Berlin`. Default: `UTC`."
                        maxLength: 64
                        type: string
                    type: object
                    x-kubernetes-validations:
                      - message: a window with a start needs a duration, such as 6h
                        rule: "!has(self.start) || has(self.duration)"
                  maxItems: 32
                  type: array
              type: object
            status:
              description: Where the policy's nodes stand.
              properties:
                conditions:
                  description: Ready, Progressing and Halted.
                  items:
                    properties:
                      lastTransitionTime:
                        description: When `status` last changed.
                        maxLength: 64
                        type: string
                      message:
                        description: Why, in a sentence.
                        type: string
                      observedGeneration:
                        description: The generation that this condition was worked out from.
                        type: integer
                      reason:
                        description: Why, in one word.
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: What the condition is about.
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                  type: array
                estimatedFinish:
                  description: When the rollout should end, judging by the updates measured so far.
                  maxLength: 64
                  type: string
                haltedVersions:
                  description: Halted versions that concern these nodes.
                  items:
                    type: string
                  type: array
                inForce:
                  additionalProperties:
                    type: string
                  description: Each setting after falling back to the controller's settings and the defaults, by its path in `spec`.
                  type: object
                message:
                  description: The rollout in one line.
                  type: string
                nextClosing:
                  description: When the current or next opening ends.
                  maxLength: 64
                  type: string
                nextOpening:
                  description: When drains may start again, if they may not now.
                  maxLength: 64
                  type: string
                nodes:
                  description: How many nodes follow this policy.
                  type: integer
                observedGeneration:
                  description: The generation that this status was worked out from.
                  type: integer
                phase:
                  description: The rollout in one word.
                  enum:
                    - UpToDate
                    - Updating
                    - RollingBack
                    - Waiting
                    - Blocked
                    - Paused
                    - Halted
                    - Invalid
                  type: string
                progress:
                  description: Nodes that are up to date, out of all, such as 3/5.
                  type: string
                reasons:
                  additionalProperties:
                    type: integer
                  description: Nodes by reason.
                  type: object
                slotHolders:
                  description: The nodes that hold a slot; the first twenty.
                  items:
                    type: string
                  type: array
                states:
                  additionalProperties:
                    type: integer
                  description: Nodes by state.
                  type: object
                unreachable:
                  description: Nodes that should roll back but do not answer; the first twenty.
                  items:
                    type: string
                  type: array
                upToDate:
                  description: How many of them are up to date.
                  type: integer
                version:
                  description: The newest version that the nodes are heading for, or else run.
                  type: string
                versions:
                  additionalProperties:
                    type: integer
                  description: Nodes by running version.
                  type: object
              type: object
          type: object
          x-kubernetes-validations:
            - fieldPath: .spec.nodeSelector
              message: the policy default takes every node that no other selects; put the selector in a policy of another name
              rule: self.metadata.name != 'default' || !has(self.spec) || !has(self.spec.nodeSelector) || (!has(self.spec.nodeSelector.matchLabels) && !has(self.spec.nodeSelector.matchExpressions))
      served: true
      storage: true
      subresources:
        status: {}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: brupop-controller-high-priority
  labels:
    app.kubernetes.io/component: brupop-controller
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: brupop-controller
value: 1000000
preemptionPolicy: Never
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: brupop-apiserver
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: apiserver
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: apiserver
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      brupop.bottlerocket.aws/component: apiserver
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: brupop-controller
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: brupop-controller
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: brupop-controller
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      brupop.bottlerocket.aws/component: brupop-controller
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: brupop-agent-service-account
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: agent
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: brupop-apiserver-service-account
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: apiserver
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: apiserver
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: brupop-controller-service-account
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: brupop-controller
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: brupop-controller
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: brupop-agent-role
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: agent
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: brupop-apiserver-role
  labels:
    app.kubernetes.io/component: apiserver
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: apiserver
rules:
  - apiGroups:
      - authentication.k8s.io
    resources:
      - tokenreviews
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: brupop-controller-role
  labels:
    app.kubernetes.io/component: brupop-controller
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: brupop-controller
rules:
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - pods/eviction
    verbs:
      - create
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
      - patch
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - list
      - watch
  - apiGroups:
      - storage.k8s.io
    resources:
      - volumeattachments
    verbs:
      - list
      - watch
  - apiGroups:
      - brupop.bottlerocket.aws
    resources:
      - bottlerocketupdatepolicies
    verbs:
      - get
      - list
      - watch
      - create
  - apiGroups:
      - brupop.bottlerocket.aws
    resources:
      - bottlerocketupdatepolicies/status
    verbs:
      - patch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    resourceNames:
      - bottlerocketshadows.brupop.bottlerocket.aws
      - bottlerocketupdatepolicies.brupop.bottlerocket.aws
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    resourceNames:
      - bottlerocketshadows.brupop.bottlerocket.aws
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: brupop-agent-role-binding
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: brupop-agent-role
subjects:
  - kind: ServiceAccount
    name: brupop-agent-service-account
    namespace: brupop-bottlerocket-aws
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: brupop-apiserver-role-binding
  labels:
    app.kubernetes.io/component: apiserver
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: apiserver
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: brupop-apiserver-role
subjects:
  - kind: ServiceAccount
    name: brupop-apiserver-service-account
    namespace: brupop-bottlerocket-aws
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: brupop-controller-role-binding
  labels:
    app.kubernetes.io/component: brupop-controller
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: brupop-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: brupop-controller-role
subjects:
  - kind: ServiceAccount
    name: brupop-controller-service-account
    namespace: brupop-bottlerocket-aws
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: brupop-apiserver-role
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: apiserver
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: apiserver
rules:
  - apiGroups:
      - brupop.bottlerocket.aws
    resources:
      - bottlerocketshadows
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - brupop.bottlerocket.aws
    resources:
      - bottlerocketshadows/status
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: brupop-controller-role
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: brupop-controller
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: brupop-controller
rules:
  - apiGroups:
      - brupop.bottlerocket.aws
    resources:
      - bottlerocketshadows
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - brupop.bottlerocket.aws
    resources:
      - bottlerocketshadows/status
    verbs:
      - patch
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    resourceNames:
      - brupop-controller
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - ""
    resources:
      - secrets
    resourceNames:
      - brupop-ca
      - brupop-serving-tls
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
  - apiGroups:
      - apps
    resources:
      - replicasets
      - controllerrevisions
    verbs:
      - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: brupop-apiserver-role-binding
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: apiserver
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: apiserver
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: brupop-apiserver-role
subjects:
  - kind: ServiceAccount
    name: brupop-apiserver-service-account
    namespace: brupop-bottlerocket-aws
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: brupop-controller-role-binding
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: brupop-controller
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: brupop-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: brupop-controller-role
subjects:
  - kind: ServiceAccount
    name: brupop-controller-service-account
    namespace: brupop-bottlerocket-aws
---
apiVersion: v1
kind: Service
metadata:
  name: brupop-apiserver
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: apiserver
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: apiserver
spec:
  selector:
    brupop.bottlerocket.aws/component: apiserver
  ports:
    - name: https
      port: 443
      targetPort: 8443
---
apiVersion: v1
kind: Service
metadata:
  name: brupop-controller-server
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: brupop-controller
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: brupop-controller
  annotations:
    prometheus.io/port: "8080"
    prometheus.io/scrape: "true"
spec:
  selector:
    brupop.bottlerocket.aws/component: brupop-controller
  ports:
    - name: main
      port: 80
      targetPort: 8080
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: brupop-agent
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: agent
spec:
  selector:
    matchLabels:
      brupop.bottlerocket.aws/component: agent
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 25%
  template:
    metadata:
      labels:
        app.kubernetes.io/component: agent
        app.kubernetes.io/part-of: brupop
        brupop.bottlerocket.aws/component: agent
    spec:
      serviceAccountName: brupop-agent-service-account
      terminationGracePeriodSeconds: 15
      tolerations:
        - operator: Exists
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: bottlerocket.aws/updater-interface-version
                    operator: In
                    values:
                      - 2.0.0
                  - key: kubernetes.io/os
                    operator: In
                    values:
                      - linux
                  - key: kubernetes.io/arch
                    operator: In
                    values:
                      - amd64
                      - arm64
      automountServiceAccountToken: false
      enableServiceLinks: true
      securityContext:
        runAsUser: 0
        runAsGroup: 0
        supplementalGroups:
          - 274
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: brupop
          image: localhost/brupop:0.1.0
          imagePullPolicy: IfNotPresent
          command:
            - node
            - --jitless
            - --max-semi-space-size=1
            - --max-old-space-size=16
            - --v8-pool-size=1
            - /app/agent.cjs
          env:
            - name: MY_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: APISERVER_SERVICE_PORT
              value: "443"
            - name: CA_FILE
              value: /etc/brupop/ca/ca.crt
            - name: HOST_API_SOCKET
              value: /run/api.sock
            - name: LOGGING_ANSI_ENABLED
              value: "false"
            - name: LOGGING_FORMATTER
              value: json
            - name: TOKEN_FILE
              value: /etc/brupop/token/token
            - name: TRACING_FILTER_DIRECTIVE
              value: info
            - name: UPDATE_CHECK_INTERVAL
              value: 2m
            - name: UV_USE_IO_URING
              value: "0"
          resources:
            limits:
              memory: 96Mi
            requests:
              cpu: 5m
              memory: 24Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
            seLinuxOptions:
              user: system_u
              role: system_r
              type: super_t
              level: s0
          volumeMounts:
            - name: host-api
              mountPath: /run/api.sock
            - name: token
              mountPath: /etc/brupop/token
              readOnly: true
            - name: ca
              mountPath: /etc/brupop/ca
              readOnly: true
      volumes:
        - name: host-api
          hostPath:
            path: /run/api.sock
            type: Socket
        - name: token
          projected:
            sources:
              - serviceAccountToken:
                  audience: brupop-apiserver
                  path: token
                  expirationSeconds: 3600
        - name: ca
          configMap:
            name: brupop-ca-bundle
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: brupop-apiserver
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: apiserver
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: apiserver
spec:
  replicas: 3
  selector:
    matchLabels:
      brupop.bottlerocket.aws/component: apiserver
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 34%
  template:
    metadata:
      labels:
        app.kubernetes.io/component: apiserver
        app.kubernetes.io/part-of: brupop
        brupop.bottlerocket.aws/component: apiserver
    spec:
      serviceAccountName: brupop-apiserver-service-account
      terminationGracePeriodSeconds: 15
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: kubernetes.io/os
                    operator: In
                    values:
                      - linux
                  - key: kubernetes.io/arch
                    operator: In
                    values:
                      - amd64
                      - arm64
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    brupop.bottlerocket.aws/component: apiserver
            - weight: 50
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels:
                    brupop.bottlerocket.aws/component: apiserver
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: brupop
          image: localhost/brupop:0.1.0
          imagePullPolicy: IfNotPresent
          command:
            - node
            - --jitless
            - --max-semi-space-size=2
            - --heap-growing-percent=25
            - --max-old-space-size=128
            - /app/apiserver.cjs
          env:
            - name: MY_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: APISERVER_INTERNAL_PORT
              value: "8443"
            - name: LOGGING_ANSI_ENABLED
              value: "false"
            - name: LOGGING_FORMATTER
              value: json
            - name: MALLOC_MMAP_THRESHOLD_
              value: "16384"
            - name: MALLOC_TOP_PAD_
              value: "0"
            - name: MEMORY_LIMIT_BYTES
              value: "268435456"
            - name: SERVICE_ACCOUNT_DIR
              value: /var/run/secrets/kubernetes.io/serviceaccount
            - name: TLS_DIR
              value: /etc/brupop/tls
            - name: TRACING_FILTER_DIRECTIVE
              value: info
            - name: UV_USE_IO_URING
              value: "0"
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
          ports:
            - name: https
              containerPort: 8443
          readinessProbe:
            httpGet:
              path: /ping
              port: 8443
              scheme: HTTPS
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 3
          livenessProbe:
            httpGet:
              path: /ping
              port: 8443
              scheme: HTTPS
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          volumeMounts:
            - name: tls
              mountPath: /etc/brupop/tls
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: brupop-serving-tls
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: brupop-controller-deployment
  namespace: brupop-bottlerocket-aws
  labels:
    app.kubernetes.io/component: brupop-controller
    app.kubernetes.io/part-of: brupop
    brupop.bottlerocket.aws/component: brupop-controller
spec:
  replicas: 2
  selector:
    matchLabels:
      brupop.bottlerocket.aws/component: brupop-controller
  strategy:
    type: Recreate
  template:
    metadata:
      labels:
        app.kubernetes.io/component: brupop-controller
        app.kubernetes.io/part-of: brupop
        brupop.bottlerocket.aws/component: brupop-controller
      annotations:
        prometheus.io/port: "8080"
        prometheus.io/scrape: "true"
    spec:
      serviceAccountName: brupop-controller-service-account
      terminationGracePeriodSeconds: 15
      priorityClassName: brupop-controller-high-priority
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: kubernetes.io/os
                    operator: In
                    values:
                      - linux
                  - key: kubernetes.io/arch
                    operator: In
                    values:
                      - amd64
                      - arm64
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    brupop.bottlerocket.aws/component: brupop-controller
            - weight: 50
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels:
                    brupop.bottlerocket.aws/component: brupop-controller
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: brupop
          image: localhost/brupop:0.1.0
          imagePullPolicy: IfNotPresent
          command:
            - node
            - --jitless
            - --max-semi-space-size=16
            - --max-old-space-size=128
            - /app/controller.cjs
          env:
            - name: MY_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: POD_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.uid
            - name: CA_LIFETIME
              value: 1825d
            - name: CERTIFICATE_LIFETIME
              value: 90d
            - name: CERTIFICATE_SOURCE
              value: controller
            - name: EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC
              value: "0"
            - name: LEASE_DURATION
              value: 15s
            - name: LOGGING_ANSI_ENABLED
              value: "false"
            - name: LOGGING_FORMATTER
              value: json
            - name: MAX_CONCURRENT_UPDATE
              value: "1"
            - name: METRICS_PORT
              value: "8080"
            - name: SCHEDULER_CRON_EXPRESSION
              value: "* * * * * * *"
            - name: SERVICE_ACCOUNT_DIR
              value: /var/run/secrets/kubernetes.io/serviceaccount
            - name: TRACING_FILTER_DIRECTIVE
              value: info
            - name: UV_USE_IO_URING
              value: "0"
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 96Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
          ports:
            - name: metrics
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /readyz
              port: 8080
              scheme: HTTP
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: 8080
              scheme: HTTP
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
