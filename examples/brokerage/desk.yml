# Larkspur Brokerage is fictional: its fees, rules, addresses and phone numbers are made up.
# The articles say where to find things; the desk holds no customer's data.
name: Larkspur Help
help_channels: [C01HELP]
escalation_channel: C01SUPPORT
admins: [U01ADMIN]
instructions: Never give investment or tax advice.
hours:
  timezone: America/New_York
  start: "08:00"
  end: "18:00"
  holidays: US
