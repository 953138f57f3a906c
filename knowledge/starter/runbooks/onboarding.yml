# A runbook: known steps, in an order that code follows. `/desk run onboarding` starts it.
name: Onboarding

# So does a request with one of these phrases. `a|b` means either word.
phrases:
  - onboard new hire|starter|joiner|employee|colleague
  - new hire|starter|joiner|employee|colleague starts|joins
  - someone|somebody starts|joins on|next
unless: [how, what, when, where, which, who, why]  # a question gets an answer instead

# A step starts once those in its `after` have finished. Steps that are ready run in parallel.
steps:
  details:
    title: New colleague
    ask:
      name: Full name
      start: Start date
      place:
        label: Where will they work?
        choices: [Office, Remote]

  # The tool names an approver in ../tools.yml, so the call waits for them.
  account:
    title: Create their account
    after: details
    agent: it
    tool: create_account
    arguments:
      name: "{details.name}"
      start: "{details.start}"

  laptop_advice:
    title: Look up the laptop options
    after: account
    agent: it
    task: Which laptop does a new hire get, and when does the manager order it?
    deliver: true

  pay_dates:
    title: Look up the pay dates
    after: account
    agent: hr
    task: When is payday?
    deliver: true

  spending:
    title: Approve the equipment
    after: account
    approval: "A laptop for {details.name}, who starts on {details.start}."
    approvers: [U01ADMIN]

  laptop:
    title: Prepare the laptop
    after: spending
    agent: it
    human: "Prepare a laptop for {details.name} ({details.place}), who starts on {details.start}."

  payroll:
    title: Add them to payroll
    after: account
    agent: hr
    human: "Add {details.name} to payroll from {details.start}."

  badge:
    title: Print a badge
    after: account
    when: details.place == Office
    human: "Have a badge for {details.name} at reception on {details.start}."
