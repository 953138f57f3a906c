# It holds the tracker's tools, so that no agent that talks to requesters has them.
name: Tracker
description: Opens and closes tickets for escalations.
takes_requests: false
takes_plans: false
tools: [open_ticket, close_ticket]
credentials: [TICKETS_FILE]
