# The company and its addresses are made up.
name: Acme Help
help_channels: [C01HELP]
escalation_channel: C01SUPPORT
admins: [U01ADMIN]
