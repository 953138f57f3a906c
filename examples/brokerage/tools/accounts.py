"""Made-up accounts in made-up companies. They are kept in memory, so a restart resets them."""

import random
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

PRICES = {"ACME": Decimal("84.20"), "GLOBEX": Decimal("212.75"), "INITECH": Decimal("19.05")}


@dataclass
class Order:
    number: str
    side: str
    symbol: str
    quantity: int
    limit_price: Decimal
    status: str = "open"


@dataclass
class Account:
    cash: Decimal
    shares: dict[str, int]
    orders: list[Order]

    def open_orders(self, side: str) -> list[Order]:
        return [order for order in self.orders if order.status == "open" and order.side == side]

    def buying_power(self) -> Decimal:
        return self.cash - sum(o.quantity * o.limit_price for o in self.open_orders("buy"))

    def sellable(self, symbol: str) -> int:
        promised = sum(o.quantity for o in self.open_orders("sell") if o.symbol == symbol)
        return self.shares[symbol] - promised


_accounts: dict[str, Account] = {}


def _account(customer: str) -> Account:
    if customer not in _accounts:
        made_up = random.Random(customer)
        _accounts[customer] = Account(
            cash=Decimal(made_up.randint(5000, 20_000)),
            shares={symbol: made_up.randint(10, 80) for symbol in PRICES},
            orders=[
                Order("L-1001", "buy", "ACME", 10, Decimal("83.50"), "filled"),
                Order("L-1002", "buy", "GLOBEX", 5, Decimal("205.00")),
            ],
        )
    return _accounts[customer]


# These are async and never wait, so no two of them change an account at once.
async def holdings(customer: str) -> dict[str, object]:
    """The requester's cash, buying power and shares, in US dollars."""
    account = _account(customer)
    positions = [
        {"symbol": symbol, "shares": held, "price": PRICES[symbol], "value": held * PRICES[symbol]}
        for symbol, held in account.shares.items()
    ]
    return {"cash": account.cash, "buying_power": account.buying_power(), "positions": positions}


async def orders(customer: str) -> list[Order]:
    """The requester's recent orders, with their numbers and status."""
    return _account(customer).orders


async def place_order(
    customer: str,
    side: Literal["buy", "sell"],
    symbol: str,
    quantity: Annotated[int, Field(gt=0)],
    limit_price: Annotated[float, Field(ge=0.01, description="US dollars a share")],
) -> str:
    """Place a limit order for the requester."""
    account, symbol, price = _account(customer), symbol.strip().upper(), Decimal(str(limit_price))
    if symbol not in PRICES:
        raise ValueError(f"There is no such symbol. Larkspur trades {', '.join(PRICES)}.")
    if side == "buy" and quantity * price > account.buying_power():
        raise ValueError(f"That exceeds the buying power of ${account.buying_power():,.2f}.")
    if side == "sell" and quantity > account.sellable(symbol):
        raise ValueError(f"Only {account.sellable(symbol)} shares of {symbol} can be sold.")
    order = Order(f"L-{1001 + len(account.orders)}", side, symbol, quantity, price)
    account.orders.append(order)
    return f"Order {order.number} is open: {side} {quantity} {symbol} at ${price:,.2f} or better."


async def cancel_order(customer: str, number: str) -> str:
    """Cancel one of the requester's open orders, by its number, such as L-1002."""
    number = number.strip().upper()
    order = next((order for order in _account(customer).orders if order.number == number), None)
    if order is None:
        raise ValueError("This account has no order with that number.")
    if order.status != "open":
        raise ValueError(f"Order {number} is {order.status}, so it cannot be cancelled.")
    order.status = "cancelled"
    return f"Order {number} is cancelled."
