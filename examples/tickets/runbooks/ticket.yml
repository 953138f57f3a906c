name: Ticket for each escalation
on: escalated

steps:
  open:
    agent: tracker
    tool: open_ticket
    arguments:
      key: "escalation-{event.escalation}"
      title: "Request {request.id} from {request.name}"
      body: "{request.text}"
    link: true  # the card and the thread show the result's `url`, labelled with its `id`

  ended:
    after: open
    until: escalation_ended

  close:
    after: ended
    agent: tracker
    tool: close_ticket
    arguments:
      id: "{open.id}"
      outcome: "{ended.ending}"
