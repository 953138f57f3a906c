# Larkspur Brokerage is fictional: its fees, rules, addresses and phone numbers are made up.
# So are the accounts that the tools in tools.yml look up and trade in.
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
