servers:
  tracker:
    command: python tools/tracker.py

tools:
  open_ticket:
    server: tracker
    approved_in_advance: true
    private_data: false
  close_ticket:
    server: tracker
    approved_in_advance: true
    private_data: false
