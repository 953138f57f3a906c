# The company, its figures and its market notes are made up.
name: Sales Desk
help_channels: [C01HELP]
escalation_channel: C01SUPPORT
admins: [U01ADMIN]
instructions: >-
  A request for a report needs a plan. Its research and its figures are independent of each other,
  and the figures must reconcile. The written report draws on both, must reconcile too, is
  delivered, and has a reviewer.
limits:
  plan_tokens: 100000
  plan_seconds: 300
