name: Access request
phrases:
  - I need|want|request access to
  - I'm|am requesting access to
  - give|grant me access to
  - start|open|raise|make access request
unless: [how, what, when, where, which, who, why, do I, if I, to my]

steps:
  details:
    title: What you need
    ask:
      system: Which system, drive or list?
      reason: What do you need it for?
      sensitive:
        label: Does it hold production or customer data?
        choices: ["No", "Yes"]

  review:
    title: Security review
    after: details
    when: details.sensitive
    approval: "Access to {details.system}, which holds production or customer data: {details.reason}"
    approvers: [U01SECURITY]

  grant:
    title: Grant access
    after: review  # a step that was skipped counts as finished
    agent: it
    tool: request_access
    arguments:
      system: "{details.system}"
      reason: "{details.reason}"
