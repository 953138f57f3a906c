# Placing and cancelling change something and name no approver, so the requester confirms each.
tools:
  holdings:
    function: accounts.holdings
    identity: customer
    read_only: true
    untrusted: false
    sends_out: false

  orders:
    function: accounts.orders
    identity: customer
    read_only: true
    untrusted: false
    sends_out: false

  place_order:
    function: accounts.place_order
    identity: customer
    untrusted: false
    article: placing-orders.md
    label: Place an order

  cancel_order:
    function: accounts.cancel_order
    identity: customer
    untrusted: false
    article: changing-orders.md
    label: Cancel an order
