# Update every node on weekend nights, Berlin time, once a release is a week old. Nothing starts during peak sales.
apiVersion: brupop.bottlerocket.aws/v1
kind: BottlerocketUpdatePolicy
metadata:
  name: weekend-nights
spec:
  version:
    minAge: 7d
  budget:
    maxUnavailable: 10%
  windows:
    - days: [Sat, Sun]
      start: '22:00'
      duration: 6h
      timeZone: Europe/Berlin
  freezes:
    - from: 2027-11-25T00:00:00+01:00
      until: 2027-11-30T00:00:00+01:00
      reason: peak sales
