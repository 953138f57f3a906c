# What specialists can look up and do. Each lists the ones it may use in its agent.yml.
# These are Python functions in tools/sample.py. A tool can also come from an MCP server.
tools:
  leave_balance:
    function: sample.leave_balance
    identity: employee  # the desk fills this in with the requester's id; the model never sees it
    read_only: true  # without this, every call waits for approval
    untrusted: false  # no outsider writes what it returns
    sends_out: false  # its arguments stay within the company

  device_lookup:
    function: sample.device_lookup
    identity: employee
    read_only: true
    untrusted: false
    sends_out: false

  request_access:
    function: sample.request_access
    identity: employee
    approver: [U01ADMIN]  # without this, the requester confirms
    private_data: false  # without this, the conversation moves to a direct message
    untrusted: false
    article: access-requests.md  # which gets a button for it
    label: Request access

  create_account:
    function: sample.create_account
    approver: [U01ADMIN]
    private_data: false
    untrusted: false
