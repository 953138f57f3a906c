"""The kinds of value in `desk.yml` and `agent.yml`, read as people type them."""

import datetime
import re
import zoneinfo
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from agents.config.mistakes import suggest
from knowledge.formats import typed

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_TIME = re.compile(r"(\d{1,2})(?:[:.h]([0-5]\d)(?::00)?)? *(?:([ap])\.?m\.?)?", re.IGNORECASE)
_FIND_AN_ID = (
    "Use the id, such as C01HELP. In Slack, a channel's id is at the foot of its details; "
    "a person's is under Copy member ID in their profile, and a group's under Copy group ID"
)


class BadValue(ValueError):
    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(f"{problem}. {fix}")
        self.problem = problem
        self.fix = fix


def _id(value: str) -> str:
    if not typed.is_id(value) or "," in value:
        raise BadValue(f"`{value}` is not an id", _FIND_AN_ID)
    return value


def _ids(value: Any) -> Any:
    if value in ("", None):
        raise BadValue("it is empty", "List the ids, or remove the key")
    items = [value] if isinstance(value, str) else value
    if isinstance(items, list) and all(isinstance(item, str) for item in items):
        return [part for item in items for part in typed.split_ids(item)]
    return value


def _time(value: Any) -> Any:
    if isinstance(value, datetime.time):
        return value
    if match := _TIME.fullmatch(str(value).strip()):
        hour, minute, half = int(match[1]), int(match[2] or 0), (match[3] or "").lower()
        if half and 1 <= hour <= 12:
            return datetime.time(hour % 12 + (12 if half == "p" else 0), minute)
        if not half and (hour, minute) <= (24, 0):
            return datetime.time(hour % 24, minute)
    raise BadValue(f"`{value}` is not a time of day", "Write it as 09:00 or 17:30")


def _day(value: Any) -> Any:
    if isinstance(value, datetime.date):
        return value
    if day := typed.parse_date(str(value)):
        return day
    raise BadValue(f"`{value}` is not a clear date", "Write it as year-month-day: 2027-12-24")


def _weekdays(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return value
    days = []
    for part in typed.split_ids(",".join(map(str, value))):
        ends = [_weekday(end) for end in re.split(r" *[-–] *| to ", part, maxsplit=1)]
        days += [_DAYS[(ends[0] + n) % 7][:3] for n in range((ends[-1] - ends[0]) % 7 + 1)]
    if not days:
        raise BadValue("it names no day", "List the working days, such as mon-fri")
    return days


def _weekday(word: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(word) >= 3 and day.startswith(word.lower()):
            return number
    raise BadValue(f"`{word}` is not a day", "Use mon, tue, wed, thu, fri, sat or sun")


def _zone(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    name = value.strip().lower().replace(" ", "_")
    if name in zones:
        return zoneinfo.ZoneInfo(zones[name])
    city = next((zones[zone] for zone in sorted(zones) if zone.endswith(f"/{name}")), value)
    fix = suggest(city, zones.values(), "Use a name such as Europe/London or America/New_York")
    raise BadValue(f"`{value}` is not a time zone", fix)


def _region(value: str) -> str:
    import holidays  # slow to import, and many desks name no region

    countries = holidays.list_supported_countries()
    country, _, part = value.upper().partition("-")
    if country not in countries:
        fix = "Use a country's code, such as US, or a region's, such as GB-ENG"
        raise BadValue(f"no holidays are known for `{value}`", fix)
    parts = {known.upper(): known for known in countries[country]}
    if part and part not in parts:
        choices = ", ".join([country, *(f"{country}-{known}" for known in parts.values())])
        raise BadValue(f"no holidays are known for `{value}`", f"Use one of {choices}")
    return f"{country}-{parts[part]}" if part else country


def _url(value: str) -> str:
    if not typed.is_web_address(value):
        raise BadValue(f"`{value}` is not a web address", "Start it with https://")
    return value


def _icon(value: str) -> str:
    if re.fullmatch(r":?[\w+'-]+(::[\w-]+)?:?", value):
        return f":{value.strip(':')}:"
    if not typed.is_web_address(value):
        fix = 'Use an emoji\'s name, such as ":computer:", or the address of an image'
        raise BadValue(f"`{value}` is not an icon", fix)
    return value


Id = Annotated[str, AfterValidator(_id)]
Ids = Annotated[tuple[Id, ...], BeforeValidator(_ids)]
Time = Annotated[datetime.time, BeforeValidator(_time)]
Day = Annotated[datetime.date, BeforeValidator(_day)]
Weekdays = BeforeValidator(_weekdays)
Zone = Annotated[zoneinfo.ZoneInfo, BeforeValidator(_zone)]
Region = Annotated[str, AfterValidator(_region)]
Url = Annotated[str, AfterValidator(_url)]
Icon = Annotated[str, AfterValidator(_icon)]
