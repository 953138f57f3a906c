"""Sample tools over made-up data. Replace their bodies with calls to your own systems.

A function's docstring and typed parameters are what the model is told about it.
"""

import random

LAPTOPS = [
    ("MacBook Pro 14", "macOS"),
    ("MacBook Air 13", "macOS"),
    ("ThinkPad X1 Carbon", "Windows 11"),
]
ALLOWANCES = {"United States": 20, "United Kingdom": 25, "Germany": 30}

# Kept in memory, so a restart forgets them.
granted: dict[tuple[str, str], str] = {}


def leave_balance(employee: str) -> str:
    """The requester's annual leave this year: allowance, days taken, booked and left."""
    made_up = random.Random(employee)  # the same for the same person, whoever tries the demo
    country, allowance = made_up.choice(list(ALLOWANCES.items()))
    taken, booked = made_up.randint(0, 9), made_up.randint(0, 5)
    return (
        f"{allowance - taken - booked} days of annual leave are left, out of {allowance} "
        f"({country}): {taken} taken and {booked} booked."
    )


def device_lookup(employee: str) -> dict[str, str]:
    """The laptop assigned to the requester: model, system, asset tag and warranty."""
    made_up = random.Random(employee)
    model, system = made_up.choice(LAPTOPS)
    return {
        "model": model,
        "system": system,
        "asset_tag": f"ACME-{made_up.randint(10_000, 99_999)}",
        "warranty": f"{made_up.randint(3, 30)} months left",
    }


def request_access(employee: str, system: str, reason: str) -> str:
    """Give the requester access to a system, shared drive, mailbox or mailing list."""
    if not system.strip() or not reason.strip():
        raise ValueError("Name the system, and give a reason.")
    key = (employee, system.strip().casefold())
    if key in granted:
        return f"Access to {system} was already granted, as {granted[key]}."
    granted[key] = f"ACC-{1001 + len(granted)}"
    return f"Access to {system} is granted, as {granted[key]}. Sign out and in again to use it."


def create_account(name: str, start: str) -> str:
    """Create a new colleague's account, to be switched on at their start date."""
    if not name.strip():
        raise ValueError("Give the person's name.")
    address = f"{'.'.join(name.casefold().split())}@acme.example"
    return f"The account {address} is ready, and will be switched on for {start}."
