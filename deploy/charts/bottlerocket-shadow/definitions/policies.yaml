# Written by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bottlerocketupdatepolicies.brupop.bottlerocket.aws
  labels:
    app.kubernetes.io/part-of: brupop
  annotations:
    brupop.bottlerocket.aws/schema-revision: '1'
spec:
  group: brupop.bottlerocket.aws
  names:
    kind: BottlerocketUpdatePolicy
    plural: bottlerocketupdatepolicies
    singular: bottlerocketupdatepolicy
    shortNames:
      - brp
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Version
          type: string
          jsonPath: .status.version
        - name: Updated
          type: string
          jsonPath: .status.progress
        - name: Message
          type: string
          jsonPath: .status.message
        - name: Priority
          type: integer
          jsonPath: .spec.priority
          priority: 1
        - name: Next Opening
          type: string
          jsonPath: .status.nextOpening
          priority: 1
        - name: Finish
          type: string
          jsonPath: .status.estimatedFinish
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-validations:
            - rule: self.metadata.name != 'default' || !has(self.spec) || !has(self.spec.nodeSelector) || (!has(self.spec.nodeSelector.matchLabels) && !has(self.spec.nodeSelector.matchExpressions))
              message: the policy default takes every node that no other selects; put the selector in a policy of another name
              fieldPath: .spec.nodeSelector
          description: Which version a set of Bottlerocket nodes should run, and how fast and when they may get there.
          properties:
            spec:
              description: What you ask for. Every field is optional.
              default: {}
              type: object
              properties:
                nodeSelector:
                  description: 'The nodes that follow this policy, by their labels. Default: all.'
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all have these values.
                      type: object
                      maxProperties: 64
                      additionalProperties:
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                            message: 'must be a label value: letters, digits, and inside it - _ or .'
                    matchExpressions:
                      description: Requirements that must all hold.
                      maxItems: 32
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        x-kubernetes-validations:
                          - rule: self.operator.endsWith('In') == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values; Exists and DoesNotExist take none
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            x-kubernetes-validations:
                              - rule: self.matches(r'^([a-z0-9][-a-z0-9.]*[/])?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$')
                                message: must be a label key such as topology.kubernetes.io/zone
                            description: The label.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How the label relates to `values`.
                          values:
                            description: The values for In and NotIn.
                            maxItems: 256
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                                  message: 'must be a label value: letters, digits, and inside it - _ or .'
                priority:
                  description: 'A node follows one policy: the highest priority, then the first name. Default: 0.'
                  x-kubernetes-int-or-string: true
                  x-kubernetes-validations:
                    - rule: "type(self) == int ? self > -10000000000 && self < 10000000000 : self.matches(r'^ *-?\\d{1,10} *$')"
                      message: must be a whole number
                paused:
                  description: 'Start no eviction or reboot on these nodes. Default: false.'
                  type: boolean
                version:
                  description: Which release to install.
                  type: object
                  properties:
                    target:
                      description: '`latest` (the default), a version such as `1.31.0`, or a range such as `~1.31` or `>=1.30 <1.33`.'
                      type: string
                      maxLength: 128
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^ *(latest *$|[<>=~^ ]*v?[0-9*x][-0-9a-z.*+^~<>=|, ]*$)')
                          message: must be latest, a version such as 1.31.0, or a range such as ~1.31
                    allowDowngrade:
                      description: 'Let nodes above the target go down to it. A release that Bottlerocket recalls is left either way. Default: false.'
                      type: boolean
                    minAge:
                      description: 'How long ago the node, or two others, must first have been offered a release. Default: `0s`.'
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self == 0 : self.matches(r'^ *(0 *|((\\d{1,9}(?:\\.\\d{1,9})?) ?(ms|[wdhms]) *){1,6})$')"
                          message: must be a duration with a unit, such as 90s, 1h30m or 7d
                    deny:
                      description: Versions never to install, even if already staged.
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: self.matches(r'(?i)^ *v?\d{1,9}\.\d{1,9}\.\d{1,9}([-+][-+.0-9a-z]+)? *$')
                            message: must be a whole version such as 1.26.0
                    after:
                      description: Another policy that goes first. A release waits until that policy has a success with it, no halt and no eligible node left.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: must be a Kubernetes name, in lower case
                    ignoreWaves:
                      description: "Install a release before Bottlerocket's waves have reached the host. Default: false."
                      type: boolean
                budget:
                  description: How many nodes may be disrupted at once.
                  type: object
                  properties:
                    maxUnavailable:
                      description: "How many of the policy's nodes may be disrupted at once: a count, `unlimited`, or a percentage, rounded down but at least 1. Default: share the `max_concurrent_updates` budget with other policies."
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 1 && self < 1000000000 : self.matches(r'(?i)^ *([1-9]\\d{0,8}|([1-9]\\d?|100) ?%|unlimited) *$')"
                          message: must be a count from 1, a percentage from 1% to 100%, or unlimited; to stop updates, set paused
                    topologyKey:
                      description: A node label. All nodes disrupted at one moment share one value of it.
                      type: string
                      maxLength: 317
                      x-kubernetes-validations:
                        - rule: self.matches(r'^([a-z0-9][-a-z0-9.]*[/])?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$')
                          message: must be a label key such as topology.kubernetes.io/zone
                canary:
                  description: Try each release on a few nodes first.
                  type: object
                  properties:
                    nodes:
                      description: 'How many nodes get a release before the rest. Default: 1.'
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 1 && self < 1000000000 : self.matches(r'^ *[1-9]\\d{0,8} *$')"
                          message: must be a count from 1
                    soak:
                      description: 'How long the rest wait after the last canary has succeeded. Default: `0s`.'
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self == 0 : self.matches(r'^ *(0 *|((\\d{1,9}(?:\\.\\d{1,9})?) ?(ms|[wdhms]) *){1,6})$')"
                          message: must be a duration with a unit, such as 90s, 1h30m or 7d
                windows:
                  description: "When drains may start; work under way finishes. Default: the controller's schedule, which is always open unless set."
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    x-kubernetes-validations:
                      - rule: '!has(self.start) || has(self.duration)'
                        message: a window with a start needs a duration, such as 6h
                    properties:
                      days:
                        description: 'The days on which the window opens, such as `Sat`, `sunday` or `Mon-Fri`. Default: every day.'
                        minItems: 1
                        maxItems: 14
                        type: array
                        items:
                          type: string
                          maxLength: 64
                          x-kubernetes-validations:
                            - rule: self.matches(r'(?i)^ *(sun(day)?|mon(day)?|tue(s|sday)?|wed(nesday)?|thu(r|rs|rsday)?|fri(day)?|sat(urday)?)( *- *(sun(day)?|mon(day)?|tue(s|sday)?|wed(nesday)?|thu(r|rs|rsday)?|fri(day)?|sat(urday)?))? *$')
                              message: must be a day such as Sat or Saturday, or a range such as Mon-Fri
                      start:
                        description: 'When it opens, on the 24-hour clock. Default: `0:00`.'
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: self.matches(r'^ *([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d)? *$')
                            message: must be a time on the 24-hour clock, such as "2:00" or "22:30"
                      duration:
                        description: How long it stays open, 7 days at most. Required with `start`; otherwise the default is the whole day.
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: self.matches(r'^ *(0 *|((\d{1,9}(?:\.\d{1,9})?) ?(ms|[wdhms]) *){1,6})$') && self.matches(r'^ *(0+ ?[wdhms]+ *)*[0.]*[1-9]')
                            message: must be a duration above zero with a unit, such as 90s, 15m or 1h30m
                      timeZone:
                        description: 'An IANA time zone such as `Europe/Berlin`. Default: `UTC`.'
                        type: string
                        maxLength: 64
                freezes:
                  description: Periods in which no drain starts, even inside a window.
                  maxItems: 128
                  type: array
                  items:
                    type: object
                    required:
                      - from
                      - until
                    x-kubernetes-validations:
                      - rule: "!self.from.matches(r'^\\d{4}-\\d\\d-\\d\\d(T\\d\\d:\\d\\d:\\d\\d(Z|[+-]\\d\\d:\\d\\d))?$') || !self.until.matches(r'^\\d{4}-\\d\\d-\\d\\d(T\\d\\d:\\d\\d:\\d\\d(Z|[+-]\\d\\d:\\d\\d))?$') || timestamp(size(self.from) == 10 ? self.from + 'T00:00:00Z' : self.from) < timestamp(size(self.until) == 10 ? self.until + 'T23:59:59Z' : self.until)"
                        message: until must be later than from
                    properties:
                      from:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: self.matches(r'(?i)^ *(\d{4}-\d\d-\d\d)(?:[T ]([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?))? *$')
                            message: must be a date such as 2027-11-25, or a time with its offset such as 2027-11-25T18:00:00Z or 2027-11-25T18:00+01:00
                        description: 'When the freeze begins: a time with its offset, or a date, which begins at 0:00 UTC.'
                      until:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: self.matches(r'(?i)^ *(\d{4}-\d\d-\d\d)(?:[T ]([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?))? *$')
                            message: must be a date such as 2027-11-25, or a time with its offset such as 2027-11-25T18:00:00Z or 2027-11-25T18:00+01:00
                        description: 'When it ends: a time with its offset, or a date, which is included whole, in UTC.'
                      reason:
                        description: Shown on the nodes that wait.
                        type: string
                        maxLength: 256
                minNodeAge:
                  description: 'Leave a node alone until it is this old. Default: `0s`.'
                  x-kubernetes-int-or-string: true
                  x-kubernetes-validations:
                    - rule: "type(self) == int ? self == 0 : self.matches(r'^ *(0 *|((\\d{1,9}(?:\\.\\d{1,9})?) ?(ms|[wdhms]) *){1,6})$')"
                      message: must be a duration with a unit, such as 90s, 1h30m or 7d
                drain:
                  description: How a node is emptied.
                  type: object
                  properties:
                    timeout:
                      description: 'When to give up a drain, uncordon the node and back off. Default: `15m`.'
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: self.matches(r'^ *(0 *|((\d{1,9}(?:\.\d{1,9})?) ?(ms|[wdhms]) *){1,6})$') && self.matches(r'^ *(0+ ?[wdhms]+ *)*[0.]*[1-9]')
                          message: must be a duration above zero with a unit, such as 90s, 15m or 1h30m
                    loadBalancerWait:
                      description: 'If above zero, exclude the node from load balancers and wait this long before the drain. Default: `exclude_from_lb_wait_time_in_sec`.'
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self == 0 : self.matches(r'^ *(0 *|((\\d{1,9}(?:\\.\\d{1,9})?) ?(ms|[wdhms]) *){1,6})$')"
                          message: must be a duration with a unit, such as 90s, 1h30m or 7d
                    barePods:
                      description: 'For a pod that no controller would recreate: `Postpone` the node (the default), or `Evict` the pod.'
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^ *(Postpone|Evict) *$')
                          message: must be Postpone or Evict
                    noRoom:
                      description: "When the CPU and memory requests of a node's pods do not fit on the other nodes: `Postpone` the node (the default), or `Evict` them anyway."
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^ *(Postpone|Evict) *$')
                          message: must be Postpone or Evict
                    postponeFor:
                      description: Leave a node alone, uncordoned, while it runs a pod with these labels.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all have these values.
                          type: object
                          maxProperties: 64
                          additionalProperties:
                            type: string
                            maxLength: 63
                            x-kubernetes-validations:
                              - rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                                message: 'must be a label value: letters, digits, and inside it - _ or .'
                        matchExpressions:
                          description: Requirements that must all hold.
                          maxItems: 32
                          type: array
                          items:
                            type: object
                            required:
                              - key
                              - operator
                            x-kubernetes-validations:
                              - rule: self.operator.endsWith('In') == (has(self.values) && size(self.values) > 0)
                                message: In and NotIn need values; Exists and DoesNotExist take none
                            properties:
                              key:
                                type: string
                                maxLength: 317
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^([a-z0-9][-a-z0-9.]*[/])?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$')
                                    message: must be a label key such as topology.kubernetes.io/zone
                                description: The label.
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                description: How the label relates to `values`.
                              values:
                                description: The values for In and NotIn.
                                maxItems: 256
                                type: array
                                items:
                                  type: string
                                  maxLength: 63
                                  x-kubernetes-validations:
                                    - rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                                      message: 'must be a label value: letters, digits, and inside it - _ or .'
                    waitFor:
                      description: Cordon the node, and let some pods finish before anything is evicted.
                      type: object
                      required:
                        - selector
                      properties:
                        selector:
                          type: object
                          description: The pods to wait for, by their labels.
                          properties:
                            matchLabels:
                              description: Labels that must all have these values.
                              type: object
                              maxProperties: 64
                              additionalProperties:
                                type: string
                                maxLength: 63
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                                    message: 'must be a label value: letters, digits, and inside it - _ or .'
                            matchExpressions:
                              description: Requirements that must all hold.
                              maxItems: 32
                              type: array
                              items:
                                type: object
                                required:
                                  - key
                                  - operator
                                x-kubernetes-validations:
                                  - rule: self.operator.endsWith('In') == (has(self.values) && size(self.values) > 0)
                                    message: In and NotIn need values; Exists and DoesNotExist take none
                                properties:
                                  key:
                                    type: string
                                    maxLength: 317
                                    x-kubernetes-validations:
                                      - rule: self.matches(r'^([a-z0-9][-a-z0-9.]*[/])?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$')
                                        message: must be a label key such as topology.kubernetes.io/zone
                                    description: The label.
                                  operator:
                                    type: string
                                    enum:
                                      - In
                                      - NotIn
                                      - Exists
                                      - DoesNotExist
                                    description: How the label relates to `values`.
                                  values:
                                    description: The values for In and NotIn.
                                    maxItems: 256
                                    type: array
                                    items:
                                      type: string
                                      maxLength: 63
                                      x-kubernetes-validations:
                                        - rule: self.matches(r'^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$')
                                          message: 'must be a label value: letters, digits, and inside it - _ or .'
                        timeout:
                          description: 'How long to wait before evicting them too. Default: `1h`.'
                          type: string
                          maxLength: 64
                          x-kubernetes-validations:
                            - rule: self.matches(r'^ *(0 *|((\d{1,9}(?:\.\d{1,9})?) ?(ms|[wdhms]) *){1,6})$') && self.matches(r'^ *(0+ ?[wdhms]+ *)*[0.]*[1-9]')
                              message: must be a duration above zero with a unit, such as 90s, 15m or 1h30m
                health:
                  description: What must hold before the rollout moves on.
                  type: object
                  properties:
                    timeout:
                      description: 'How long a rebooted node and the evicted workloads may take to be healthy. Default: `10m`.'
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: self.matches(r'^ *(0 *|((\d{1,9}(?:\.\d{1,9})?) ?(ms|[wdhms]) *){1,6})$') && self.matches(r'^ *(0+ ?[wdhms]+ *)*[0.]*[1-9]')
                          message: must be a duration above zero with a unit, such as 90s, 15m or 1h30m
                    soak:
                      description: 'How long a node must stay healthy before its slot is freed. Default: `0s`.'
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self == 0 : self.matches(r'^ *(0 *|((\\d{1,9}(?:\\.\\d{1,9})?) ?(ms|[wdhms]) *){1,6})$')"
                          message: must be a duration with a unit, such as 90s, 1h30m or 7d
                    prometheus:
                      description: Gates. No node is disrupted while a query returns a series, or cannot be answered.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        required:
                          - url
                          - query
                        properties:
                          url:
                            type: string
                            maxLength: 1024
                            x-kubernetes-validations:
                              - rule: self.matches(r'(?i)^ *https?:[/][/][^/ ]\S* *$')
                                message: must be a URL such as http://prometheus.monitoring:9090
                            description: The base URL of Prometheus, or of another server with its query API.
                          query:
                            type: string
                            maxLength: 4096
                            x-kubernetes-validations:
                              - rule: self.matches(r'\S')
                                message: must be a PromQL query
                            description: A PromQL query that returns no series when all is well.
                hooks:
                  description: Jobs to run for each node. They are told the node and both versions.
                  type: object
                  properties:
                    beforeDrain:
                      description: A Job that must succeed before the node is drained.
                      type: object
                      required:
                        - namespace
                        - cronJob
                      properties:
                        namespace:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be a Kubernetes name, in lower case
                          description: The CronJob's namespace. The chart value `hooks.namespaces` must list it.
                        cronJob:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be a Kubernetes name, in lower case
                          description: A suspended CronJob, whose template the Job is made from.
                    afterReboot:
                      description: A Job that must succeed after the reboot, before the node's slot is freed.
                      type: object
                      required:
                        - namespace
                        - cronJob
                      properties:
                        namespace:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be a Kubernetes name, in lower case
                          description: The CronJob's namespace. The chart value `hooks.namespaces` must list it.
                        cronJob:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: must be a Kubernetes name, in lower case
                          description: A suspended CronJob, whose template the Job is made from.
                onFailure:
                  description: 'When a version is halted: `Halt` (the default) leaves updated nodes on it; `RollBack` returns them to the version they came from, without waiting for a window.'
                  type: string
                  maxLength: 64
                  x-kubernetes-validations:
                    - rule: self.matches(r'(?i)^ *(Halt|RollBack) *$')
                      message: must be Halt or RollBack
            status:
              description: Where the policy's nodes stand.
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status was worked out from.
                  type: integer
                phase:
                  description: The rollout in one word.
                  type: string
                  enum:
                    - UpToDate
                    - Updating
                    - RollingBack
                    - Waiting
                    - Blocked
                    - Paused
                    - Halted
                    - Invalid
                message:
                  description: The rollout in one line.
                  type: string
                version:
                  description: The newest version that the nodes are heading for, or else run.
                  type: string
                progress:
                  description: Nodes that are up to date, out of all, such as 3/5.
                  type: string
                nodes:
                  description: How many nodes follow this policy.
                  type: integer
                upToDate:
                  description: How many of them are up to date.
                  type: integer
                states:
                  description: Nodes by state.
                  type: object
                  additionalProperties:
                    type: integer
                reasons:
                  description: Nodes by reason.
                  type: object
                  additionalProperties:
                    type: integer
                versions:
                  description: Nodes by running version.
                  type: object
                  additionalProperties:
                    type: integer
                slotHolders:
                  description: The nodes that hold a slot; the first twenty.
                  type: array
                  items:
                    type: string
                haltedVersions:
                  description: Halted versions that concern these nodes.
                  type: array
                  items:
                    type: string
                unreachable:
                  description: Nodes that should roll back but do not answer; the first twenty.
                  type: array
                  items:
                    type: string
                nextOpening:
                  description: When drains may start again, if they may not now.
                  type: string
                  maxLength: 64
                nextClosing:
                  description: When the current or next opening ends.
                  type: string
                  maxLength: 64
                estimatedFinish:
                  description: When the rollout should end, judging by the updates measured so far.
                  type: string
                  maxLength: 64
                inForce:
                  description: Each setting after falling back to the controller's settings and the defaults, by its path in `spec`.
                  type: object
                  additionalProperties:
                    type: string
                conditions:
                  description: Ready, Progressing and Halted.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, in one word.
                      message:
                        type: string
                        description: Why, in a sentence.
                      lastTransitionTime:
                        type: string
                        maxLength: 64
                        description: When `status` last changed.
                      observedGeneration:
                        description: The generation that this condition was worked out from.
                        type: integer
